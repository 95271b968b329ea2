#include <fmt/format.h>

#include <algorithm>
#include "app/cli/commands.hpp"
#include "app/project/examples.hpp"
#include "app/project/model_listing.hpp"
#include "app/project/new_projects.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery::cli {

int models(const std::string& name, bool json) {
    if (name.empty()) {
        if (json) fmt::print("{}\n", json_text(describe_models()));
        for (const Model& model : all_models()) {
            if (!json) fmt::print("{:<20} {}\n", model.name, model.summary);
        }
        return done;
    }
    const Json model = describe_model(find_model(name));
    if (json) {
        fmt::print("{}\n", json_text(model));
        return done;
    }
    const auto text = [](const Json& row, const char* field) { return row.at(field).get<std::string>(); };
    fmt::print("{}: {}\n\n[setup]\n", text(model, "name"), text(model, "summary"));
    for (const Json& key : model["keys"])
        fmt::print("  {}: {}; default: {}\n      {}\n", text(key, "name"), text(key, "type"), text(key, "default"),
                   text(key, "help"));
    fmt::print("\n/results\n");
    for (const Json& row : model["results"])
        fmt::print("  {}: {}\n      {}\n", text(row, "names"), text(row, "shape"), text(row, "help"));
    return done;
}

int copy_example(const std::string& name, const std::string& destination) {
    if (name.empty()) {
        for (const Model& model : all_models()) fmt::print("{:<24} A blank project of this model\n", model.name);
        for (const EmbeddedProject& example : examples())
            fmt::print("{:<24} {}\n", example.name,
                       *parse_toml(example.text, example.name).find("title")->as<std::string>());
        return done;
    }
    const auto model = std::ranges::find(all_models(), lower_case(name), &Model::name);
    const std::string blank = model != all_models().end() ? new_project(*model) : "";
    const EmbeddedProject example = blank.empty() ? find_example(name) : EmbeddedProject{model->name, blank};
    std::filesystem::path path = destination;
    if (path.empty() || std::filesystem::is_directory(path)) path /= example.name + ".orrery";
    if (std::filesystem::exists(path))
        throw InputError("this file already exists", "Give another path after the name.", {path});
    try {
        write_example_data(example, path.parent_path());
        write_file_atomically(path, {example.text});
    } catch (const std::system_error& error) {
        throw InputError("this cannot be written: " + error.code().message(),
                         "Choose a path in an existing folder that you can write to.", {path});
    }
    fmt::print("{}\n", path.string());
    return done;
}

}  // namespace orrery::cli
