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

/// Throws InputError if there is no example of that name.
EmbeddedProject find_example(const std::string& name);

/// Writes the example's data files. Throws InputError if a different file has the same name, and system_error.
void write_example_data(const EmbeddedProject& example, const std::filesystem::path& folder);

}  // namespace orrery
