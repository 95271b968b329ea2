#include "ui/runs/run_history.hpp"

#include <QFileInfo>

#include "app/project/changes.hpp"
#include "app/results/checkpoint_file.hpp"
#include "app/study/study_keys.hpp"
#include "ui/runs/run_files.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

PastRun read_run(const fs::path& path, const QDateTime& written) {
    PastRun run{path, written};
    try {
        ResultHeader header = read_result_header(path);
        run.identity = {settings_of(parse_toml(header.project, path))};
        for (const std::string& input : header.attributes.inputs)
            run.identity.input_hashes.push_back(input.substr(0, input.find(' ')));
        run.attributes = std::move(header.attributes);
        run.project = std::move(header.project);
        run.can_resume = study_kind_in(run.identity.settings) == "sweep"
                             ? run.attributes.status != "complete"
                             : run.attributes.status == "interrupted" && fs::exists(checkpoint_path(path));
    } catch (const std::exception& error) {
        run.problem = error.what();
    }
    return run;
}

auto state_of(const PastRun& run) {
    return std::tie(run.path, run.written, run.is_growing, run.attributes, run.problem);
}

}  // namespace

// Polls, since a cluster's file system sends no notification of changes made on another machine.
RunHistory::RunHistory() {
    connect(&poll_, &QTimer::timeout, this, &RunHistory::read_files);
    poll_.start(1000);
}

void RunHistory::follow_folder(const fs::path& folder) {
    folder_ = folder;
    others_.clear();
    closed_.clear();
    runs_.clear();
    background_.cancel();
    scan();
    Q_EMIT changed();
}

void RunHistory::include(const fs::path& result) {
    others_.insert(result);
    scan();
}

void RunHistory::note_closed(const fs::path& result) {
    closed_[result] = QFileInfo(result).lastModified();
    std::erase_if(closed_, [](const auto& entry) { return entry.second.secsTo(QDateTime::currentDateTimeUtc()) > 60; });
    scan();
    // While a view has the file open, HDF5 returns the cached status, so read again shortly.
    QTimer::singleShot(100, this, &RunHistory::read_files);
}

void RunHistory::scan() {
    ++scans_asked_;
    read_files();
}

void RunHistory::read_files() {
    if (folder_.empty()) return;
    background_.run([this, folder = folder_, paths = others_, known = runs_, closed = closed_,
                     scan = scans_asked_]() mutable {
        for (const fs::path& path : results_in(folder)) paths.insert(path);
        std::vector<PastRun> runs;
        for (const fs::path& path : paths) {
            const QDateTime written = QFileInfo(path).lastModified();
            if (!written.isValid()) continue;
            // Modification times are too coarse to reveal a write that closely follows another.
            const bool is_recent = std::abs(written.secsTo(QDateTime::currentDateTimeUtc())) < 5;
            const auto old = std::ranges::find(known, path, &PastRun::path);
            PastRun& run = runs.emplace_back(
                old != known.end() && old->written == written && !is_recent ? *old : read_run(path, written));
            run.is_growing =
                is_recent && run.problem.empty() && run.attributes.status == "interrupted" && closed[path] != written;
        }
        std::ranges::stable_sort(runs, std::greater(), &PastRun::written);
        return [this, runs, scan] {
            const bool is_news =
                std::exchange(scans_done_, scan) != scan || !std::ranges::equal(runs, runs_, {}, state_of, state_of);
            runs_ = runs;
            if (is_news) Q_EMIT changed();
        };
    });
}

const PastRun* RunHistory::find(const fs::path& result) const {
    const auto found = std::ranges::find(runs_, result, &PastRun::path);
    return found == runs_.end() ? nullptr : &*found;
}

}  // namespace orrery::ui
