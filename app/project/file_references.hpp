#pragma once

#include <filesystem>

#include "app/project/toml_text.hpp"

namespace orrery {

/// A data file that a project names.
struct FileReference {
    KeyPath key;                 ///< Of the string that holds its path.
    std::filesystem::path path;  ///< From the project's folder, unless it is absolute.
};

/// Found by the model's declarations, so also in a project that cannot run.
std::vector<FileReference> file_references(const Value& project);

/// How a project in `folder` best names `file`, as TOML.
std::string path_as_toml(const std::filesystem::path& file, const std::filesystem::path& folder);

/// The text of a project that goes from one folder to another, with relative paths that still reach its data.
std::string moved_project(std::string text, const std::filesystem::path& from, const std::filesystem::path& to);

/// From where the relative paths of the project stored in `result` reach files, now that the project is `present` and
/// lies in `folder`. That folder itself, if no other does better.
std::filesystem::path former_folder(const Value& stored, const std::filesystem::path& result, const Value& present,
                                    const std::filesystem::path& folder);

}  // namespace orrery
