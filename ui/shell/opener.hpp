#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "compute/base/error.hpp"

class QWidget;

namespace orrery::ui {

/// A file that has been read and checked, and is ready to replace the open project.
struct PreparedProject {
    std::string text;
    std::filesystem::path project;
    std::optional<std::filesystem::path> result;  ///< If set, the project is untitled.
    std::optional<std::string> relocated;         ///< The text with the data paths that the user has located.
};

/// Reads a project or a result. If it is invalid or lacks data, tells the user why and asks what to do. Empty if it
/// should not be opened.
std::optional<PreparedProject> prepare_to_open(QWidget* parent, const std::filesystem::path& file);

/// The first data file that a project names and that does not exist.
std::optional<std::filesystem::path> missing_data(const std::string& text, const std::filesystem::path& project);

/// Asks the user for that file, and returns the text with its new path. Other missing files are looked for in the same
/// folder. Empty if the user cancels.
std::optional<std::string> locate_data(QWidget* parent, std::string text, const std::filesystem::path& project);

}  // namespace orrery::ui
