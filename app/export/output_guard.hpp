#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace orrery {

/// Guards the files that an export or a pack will write. The destructor marks those that were written as Orrery's own,
/// so that the same command may replace them later.
class OutputGuard {
public:
    /// Throws InputError if an output exists and is not a regular file. Without `force`, it also throws for a file that
    /// Orrery did not create or that has changed since.
    OutputGuard(const std::vector<std::filesystem::path>& outputs, bool force);
    ~OutputGuard();
    OutputGuard(const OutputGuard&) = delete;
    OutputGuard& operator=(const OutputGuard&) = delete;

private:
    std::map<std::filesystem::path, std::string> stamps_;
};

/// Throws InputError if an output is one of `files`, one of `results`, or an input of one of those results.
void refuse_inputs(const std::vector<std::filesystem::path>& outputs, const std::vector<std::filesystem::path>& files,
                   const std::vector<std::filesystem::path>& results);

/// The project file and every data file that its text names, whether or not the project is valid.
std::vector<std::filesystem::path> files_named_by(const std::string& text, const std::filesystem::path& project);

}  // namespace orrery
