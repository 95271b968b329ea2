#pragma once

#include <filesystem>
#include <map>

#include "app/project/project.hpp"
#include "app/results/result_reading.hpp"

namespace orrery {

/// The contents of a pack: a project, its data files and some results, with relative paths that work wherever it is
/// unpacked. Data from outside the project's folder go into `data/`, and results into `NAME.runs/`. The constructor
/// writes nothing, and throws InputError.
class PackContents {
public:
    PackContents(const std::string& project_text, const std::filesystem::path& project,
                 const std::vector<std::filesystem::path>& results);

    std::string text;
    std::filesystem::path project_name;
    std::map<std::filesystem::path, std::filesystem::path> files;  ///< Maps each name in the pack to its source.
    std::map<std::filesystem::path, ResultHeader> rewritten;       ///< New headers for results whose paths change.

    /// The data files outside the project's folder, as absolute paths with links resolved. They need consent, since
    /// someone else's project can name any of the user's files.
    std::vector<std::string> outside;

    /// Files that the pack must not replace.
    std::vector<std::filesystem::path> named_files, source_results;

private:
    std::filesystem::path add(const std::filesystem::path& source, const std::filesystem::path& wanted);
    std::filesystem::path add_data(const std::filesystem::path& source, const std::filesystem::path& as_written,
                                   const std::string& hash);
    void add_project_data(const Project& project);
    void add_result(const std::filesystem::path& result);
    std::filesystem::path name_for_input(const std::filesystem::path& path, const std::string& hash,
                                         const std::filesystem::path& result, bool is_needed);

    std::filesystem::path folder_;
    std::map<std::filesystem::path, std::string> hashes_;  ///< Of the data files, by their names in the pack.
    std::map<std::filesystem::path, std::filesystem::path> new_names_;  ///< By the path as written in the project.
};

}  // namespace orrery
