#include "app/project/examples.hpp"

#include "app/project/file_references.hpp"
#include "compute/base/embedded.hpp"
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {

std::vector<EmbeddedProject> projects_in(std::string_view embedded_folder) {
    std::vector<EmbeddedProject> projects;
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path.starts_with(embedded_folder) && file.path.ends_with(".orrery"))
            projects.push_back({std::filesystem::path(file.path).stem(), file.text});
    }
    return projects;
}

EmbeddedProject find_example(const std::string& name) {
    std::vector<std::string> known;
    for (const EmbeddedProject& example : examples()) {
        if (example.name == lower_case(name)) return example;
        known.push_back(example.name);
    }
    throw InputError(
        "there is no example `" + abridged(name) + "`",
        suggestion(name, known) + "The examples are: " + joined(known) + ". A model's name gives a blank project.");
}

void write_example_data(const EmbeddedProject& example, const std::filesystem::path& folder) {
    for (const FileReference& data : file_references(parse_toml(example.text, example.name))) {
        const std::filesystem::path path = folder / data.path;
        const std::string_view text = embedded_text("resources/examples/" + data.path.string());
        if (!std::filesystem::exists(path)) write_file_atomically(path, {text});
        if (read_file(path) != text)
            throw InputError("the example's data would replace this file", "Move it, or choose another folder.",
                             {path});
    }
}

}  // namespace orrery
