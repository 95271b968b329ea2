#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "compute/base/error.hpp"

class QWidget;

namespace orrery::ui {

/// A file that has been read and checked, and is ready to replace the open project.
struct Opening {
    std::string text;
    std::filesystem::path project;
    std::optional<std::filesystem::path> result;  ///< The project is then untitled.
    std::optional<std::string> mended;            ///< The text, with data that the user has located.
};

/// Of a project or a result. If it is broken, or lacks data, the user is told why and asked what to do.
/// Nothing if it is not to be opened.
std::optional<Opening> prepare_opening(QWidget* parent, const std::filesystem::path& file);

/// The first data file that a project names and that is not there.
std::optional<std::filesystem::path> missing_data(const std::string& text, const std::filesystem::path& project);

/// Asks where that file went, and returns the text with the new path. Other missing files are looked for in the same
/// folder. Nothing if the user cancels.
std::optional<std::string> locate_data(QWidget* parent, std::string text, const std::filesystem::path& project);

}  // namespace orrery::ui
