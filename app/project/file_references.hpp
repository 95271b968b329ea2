#pragma once

#include <filesystem>

#include "app/project/toml_text.hpp"

namespace orrery {

/// A data file that a project names.
struct FileReference {
    KeyPath key;                 ///< The key of the string that holds the path.
    std::filesystem::path path;  ///< Relative to the project's folder, or absolute.
};

/// Found from the model's key declarations, so it also works for an invalid project.
std::vector<FileReference> file_references(const Value& project);

/// The path by which a project in `folder` should refer to `file`, as a TOML string.
std::string path_as_toml(const std::filesystem::path& file, const std::filesystem::path& folder);

/// Rewrites the relative data paths of a project that moves from one folder to another.
std::string moved_project(std::string text, const std::filesystem::path& from, const std::filesystem::path& to);

/// The folder against which the relative paths of `stored`, the project in `result`, resolve. `present` is the current
/// project, in `folder`. Falls back to `folder`.
std::filesystem::path former_folder(const Value& stored, const std::filesystem::path& result, const Value& present,
                                    const std::filesystem::path& folder);

}  // namespace orrery
