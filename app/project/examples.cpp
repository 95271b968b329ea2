#include "app/project/examples.hpp"

#include <filesystem>

#include "compute/base/embedded.hpp"
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"

namespace orrery {

std::vector<EmbeddedProject> projects_in(std::string_view embedded_folder) {
    std::vector<EmbeddedProject> projects;
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path.starts_with(embedded_folder))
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
    throw InputError("there is no example `" + abridged(name) + "`",
                     suggestion(name, known) + "The examples are: " + joined(known) + ".");
}

}  // namespace orrery
