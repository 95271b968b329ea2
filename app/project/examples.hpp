#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

struct EmbeddedProject {
    std::string name;
    std::string_view text;
};

std::vector<EmbeddedProject> projects_in(std::string_view embedded_folder);

inline std::vector<EmbeddedProject> examples() {
    return projects_in("resources/examples/");
}

/// Throws InputError if there is none of that name.
EmbeddedProject find_example(const std::string& name);

/// The data files that it names. Throws InputError if another file has such a name, and std::system_error.
void write_example_data(const EmbeddedProject& example, const std::filesystem::path& folder);

}  // namespace orrery
