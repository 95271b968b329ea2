#include "app/cli/commands.hpp"
#include "app/cli/json.hpp"
#include "app/project/examples.hpp"
#include "compute/system/files.hpp"

namespace orrery::cli {
namespace {

void list_keys(const Key& table, const std::string& path, Json& rows) {
    for (const Key& key : table.members) {
        rows.push_back({{"name", path + key.name},
                        {"type", describe_type(key)},
                        {"unit", key.unit},
                        {"default", describe_default(key)},
                        {"help", key.help}});
    }
    for (const Key& key : table.members) list_keys(key, path + key.name + ".", rows);
}

Json describe(const Model& model) {
    Json object{{"name", model.name}, {"summary", model.summary}, {"gpu_min_size", model.gpu_min_size}};
    list_keys(model.setup, "", object["keys"]);
    for (const ResultHelp& row : model.results)
        object["results"].push_back({{"names", row.names}, {"shape", row.shape}, {"help", row.meaning}});
    return object;
}

}  // namespace

int models(const std::string& name, bool json) {
    if (name.empty()) {
        Json object;
        for (const Model& model : all_models()) {
            object["models"].push_back(describe(model));
            if (!json) fmt::print("{:<20} {}\n", model.name, model.summary);
        }
        if (json) print_json(object);
        return done;
    }
    const Json model = describe(find_model(name));
    if (json) {
        print_json(model);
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
        for (const EmbeddedProject& example : examples())
            fmt::print("{:<20} {}\n", example.name,
                       *parse_toml(example.text, example.name).find("title")->as<std::string>());
        return done;
    }
    const EmbeddedProject example = find_example(name);
    std::filesystem::path path = destination;
    if (path.empty() || std::filesystem::is_directory(path)) path /= example.name + ".orrery";
    if (std::filesystem::exists(path))
        throw InputError("this file already exists", "Name another after the example.", {path});
    try {
        write_example_data(example, path.parent_path());
        write_file_atomically(path, {example.text});
    } catch (const std::system_error& error) {
        throw InputError("this cannot be written: " + error.code().message(),
                         "Name a path in a folder that exists and is yours.", {path});
    }
    fmt::print("{}\n", path.string());
    return done;
}

}  // namespace orrery::cli
