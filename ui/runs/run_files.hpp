#pragma once

#include <QString>
#include <filesystem>
#include <functional>

/// The results in `NAME.runs/` beside a project: `1.h5`, `2.h5` and so on, and `live-N.h5` for a Live run.
namespace orrery::ui {

std::filesystem::path runs_folder(std::filesystem::path project);

bool is_live_run(const std::filesystem::path& result);

/// Whether the user has named it.
bool has_own_name(const std::filesystem::path& result);

/// "Run 3", "Live run", the user's name for it, or the file name for any other file.
QString run_name(const std::filesystem::path& result);

/// Empty if the folder cannot be read.
std::vector<std::filesystem::path> results_in(const std::filesystem::path& folder);

/// The path has a higher number than those in the folder and in `reserved`.
std::filesystem::path next_run_path(const std::filesystem::path& folder, bool is_live,
                                    std::vector<std::filesystem::path> reserved = {});

/// Deletes the result and its checkpoint permanently. Throws system_error, also if a run is writing it.
void remove_run(const std::filesystem::path& result);

/// Moves them to the desktop's trash instead. Returns false, without changing anything, if the disk has no trash.
bool trash_run(const std::filesystem::path& result);

/// Returns its new path. Throws system_error, also if a run is writing it.
std::filesystem::path rename_run(const std::filesystem::path& result, const QString& name);

/// Moves each run that is not being written, and renumbers it if its name is taken. `progress` receives the fraction
/// done, and returns false to stop. Throws system_error; runs not yet moved stay where they were.
void move_runs(const std::vector<std::filesystem::path>& results, const std::filesystem::path& to,
               const std::function<bool(double)>& progress);

}  // namespace orrery::ui
