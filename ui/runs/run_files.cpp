#include "ui/runs/run_files.hpp"

#include <QDir>
#include <QFile>
#include <QRegularExpression>
#include <QStandardPaths>

#include "app/results/checkpoint_file.hpp"
#include "compute/system/file_lock.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

QRegularExpressionMatch numbered(const fs::path& result) {
    static const QRegularExpression name(R"(^(live-)?([0-9]{1,9})\.h5$)");
    return name.match(qt(result.filename().string()));
}

int number_of(const fs::path& result) {
    return numbered(result).captured(2).toInt();
}

/// Qt copies the file if it has to cross file systems.
void move_file(const fs::path& from, const fs::path& to) {
    QFile file(from);
    if (!file.rename(to))
        throw std::system_error(std::make_error_code(std::errc::io_error), file.errorString().toStdString());
}

void move_with_checkpoint(const fs::path& from, const fs::path& to) {
    move_file(from, to);
    if (fs::exists(checkpoint_path(from))) move_file(checkpoint_path(from), checkpoint_path(to));
}

/// Also removes the lock file left by a killed run.
std::unique_ptr<FileLock> lock_for_writing(const fs::path& result) {
    auto claim = std::make_unique<FileLock>(result);
    if (claim->is_held_by_another())
        throw std::system_error(std::make_error_code(std::errc::device_or_resource_busy),
                                "Another run is writing " + result.string());
    return claim;
}

}  // namespace

fs::path runs_folder(fs::path project) {
    return project.replace_extension(".runs");
}

bool is_live_run(const fs::path& result) {
    return numbered(result).hasCaptured(1) && result.parent_path().extension() == ".runs";
}

bool has_own_name(const fs::path& result) {
    return result.parent_path().extension() == ".runs" && !numbered(result).hasMatch();
}

QString run_name(const fs::path& result) {
    if (has_own_name(result)) return qt(result.stem().string());
    if (!numbered(result).hasMatch() || result.parent_path().extension() != ".runs")
        return qt(result.filename().string());
    return is_live_run(result) ? "Live run" : "Run " + qt(result.stem().string());
}

std::vector<fs::path> results_in(const fs::path& folder) {
    std::vector<fs::path> results;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        if (entry->path().extension() == ".h5" && !entry->path().filename().string().starts_with('.'))
            results.push_back(entry->path());
    }
    std::ranges::sort(results, {}, [](const fs::path& path) { return std::pair(number_of(path), path); });
    return results;
}

fs::path next_run_path(const fs::path& folder, bool is_live, std::vector<fs::path> reserved) {
    std::ranges::copy(results_in(folder), std::back_inserter(reserved));
    int last = 0;
    for (const fs::path& path : reserved) last = is_live_run(path) == is_live ? std::max(last, number_of(path)) : last;
    return folder / ((is_live ? "live-" : "") + std::to_string(last + 1) + ".h5");
}

void remove_run(const fs::path& result) {
    const auto claim = lock_for_writing(result);
    fs::remove(result);
    fs::remove(checkpoint_path(result));
}

bool trash_run(const fs::path& result) {
    const auto claim = lock_for_writing(result);
    QDir().mkpath(
        QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation));  // Qt creates only `Trash` inside it.
    if (fs::exists(result) && !QFile(result).moveToTrash()) return false;
    if (fs::exists(checkpoint_path(result))) QFile(checkpoint_path(result)).moveToTrash();
    return true;
}

fs::path rename_run(const fs::path& result, const QString& name) {
    const fs::path target = result.parent_path() / (name.toStdString() + ".h5");
    const auto refuse = [](std::errc code, const char* why) {
        throw std::system_error(std::make_error_code(code), why);
    };
    if (name.contains('/') || name.startsWith('.') || is_live_run(target))
        refuse(std::errc::invalid_argument,
               "The name is that of its file, so it cannot have a slash, or start with a dot or with live-");
    if (fs::exists(target)) refuse(std::errc::file_exists, "Another run has that name");
    const auto claim = lock_for_writing(result);
    move_with_checkpoint(result, target);
    return target;
}

void move_runs(const std::vector<fs::path>& results, const fs::path& to, const std::function<bool(double)>& progress) {
    for (std::size_t k = 0;
         k < results.size() && progress(static_cast<double>(k) / static_cast<double>(results.size())); ++k) {
        if (is_file_locked(results[k])) continue;  // By another window with the same example open.
        fs::create_directory(to);
        const fs::path target = fs::exists(to / results[k].filename()) ? next_run_path(to, is_live_run(results[k]))
                                                                       : to / results[k].filename();
        move_with_checkpoint(results[k], target);
    }
    std::error_code not_empty;
    if (!results.empty()) fs::remove(results[0].parent_path(), not_empty);
}

}  // namespace orrery::ui
