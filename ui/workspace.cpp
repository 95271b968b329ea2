#include "ui/workspace.hpp"

#include "app/project/changes.hpp"
#include "app/project/file_references.hpp"
#include "compute/base/text.hpp"
#include "compute/system/file_marks.hpp"
#include "ui/runs/run_files.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

/// Absent if the text is not valid TOML, which the run will report.
Value settings_in(const Draft& draft) {
    try {
        return settings_of(draft.tree());
    } catch (const InputError&) {
        return {};
    }
}

}  // namespace

Workspace::Workspace() {
    // Further edits do not restart the timer, so that the picture follows a slider while it moves.
    live_delay_.setSingleShot(true);
    live_delay_.setInterval(120);
    connect(&live_delay_, &QTimer::timeout, this, &Workspace::run_live);
    connect(&document, &Document::changed, this, [this] {
        view_state.follow_analysis(document.tree());
        checker.check(draft());
        if (is_live_ && !live_delay_.isActive()) live_delay_.start();
    });
    connect(&document, &Document::moved, this, [this](bool was_untitled) {
        // The runs of a project that already had a file stay with that file.
        const std::vector<PastRun> earlier = was_untitled ? history.runs() : std::vector<PastRun>();
        history.follow_folder(runs_folder(document.path()));
        for (const PastRun& run : earlier) history.include(run.path);
        for (const fs::path& output : queue.outputs()) history.include(output);
        checker.check(draft());
    });
    connect(&queue, &RunQueue::began, this, [this](const Job& job) { own_runs_.push_back(job.output); });
    connect(&checker, &Checker::checked, &selection, &RunSelection::take_check_result);
    connect(&queue, &RunQueue::grew, this, [this](const std::shared_ptr<const Result>& result) {
        const fs::path& path = result->path();
        if (history.find(path) == nullptr && history.is_current()) history.scan();
        if (is_live_run(path) && std::exchange(shown_live_, path) != path) remove_stale_live_runs(path);
    });
    connect(&queue, &RunQueue::ended, this, [this](const Job& job, const RunOutcome& outcome) {
        history.note_closed(job.output);
        if (job.is_live && !outcome.attributes.status.empty()) own_live_runs_.insert(file_stamp(job.output));
    });
}

void Workspace::open(const std::string& text, const fs::path& path, bool untitled,
                     const std::optional<fs::path>& result) {
    set_live(false);
    queue.abandon();
    own_runs_.clear();
    history.follow_folder(runs_folder(path));
    if (result) history.include(*result);
    selection.start_over(result);
    document.reset(text, path, untitled);
    checker.check(draft(), true);
}

void Workspace::set_overrides(const std::string& owner, std::vector<Override> overrides) {
    overrides_[owner] = std::move(overrides);
    if (!document.path().empty()) checker.check(draft(), true);
}

std::vector<Override> Workspace::overrides() const {
    std::vector<Override> all;
    for (const auto& [owner, own] : overrides_) all.insert(all.end(), own.begin(), own.end());
    return all;
}

void Workspace::enqueue(bool is_live) {
    std::vector<fs::path> reserved = queue.outputs();
    reserved.push_back(last_live_);
    const fs::path output = next_run_path(runs_folder(document.path()), is_live, reserved);
    if (is_live) last_live_ = output;
    if (queue.current() == nullptr || is_live) selection.await_run();
    queue.add({.draft = draft(),
               .output = output,
               .is_live = is_live,
               .allows_source = trust_.for_run(),
               .settings = is_live ? Value() : settings_in(draft())});
}

void Workspace::run() {
    enqueue(false);
}

void Workspace::resume(const PastRun& run) {
    if (queue.current() == nullptr) selection.await_run();
    const fs::path folder =
        former_folder(run.identity.settings, run.path, document.tree(), document.path().parent_path());
    queue.add({.draft = {run.project, folder / document.path().filename(), overrides()},
               .output = run.path,
               .resumes = true,
               .allows_source = trust_.for_run(),
               .settings = run.identity.settings});
}

void Workspace::allow_and_run(Job job, const std::string& source) {
    trust_.allow(source);
    job.allows_source = trust_.for_run();
    if (queue.current() == nullptr) selection.await_run();
    queue.add(std::move(job));
}

void Workspace::apply_and_run(const Fix& fix) {
    const std::string before = document.text();
    document.try_edit([&] {
        std::string text = before;
        for (const auto& [key, value] : fix) text = with_value(text, split(key, '.'), value);
        return text;
    });
    if (document.text() != before && !is_live_) run();
}

void Workspace::restore_settings(const PastRun& run) {
    document.try_edit([&] {
        std::string text = with_settings_of(document.text(), parse_toml(run.project, run.path));
        // The run's paths were relative to the project's folder at that time.
        for (const auto& [key, path] : file_references(parse_toml(text, ""))) {
            const Value* present = document.tree().find(key);
            const bool is_same_file = present != nullptr && present->as<std::string>() != nullptr &&
                                      fs::path(*present->as<std::string>()).filename() == path.filename();
            if (std::error_code absent; is_same_file && !fs::exists(document.path().parent_path() / path, absent))
                text = with_value(text, key, to_toml(*present));
        }
        return text;
    });
}

void Workspace::rename(const fs::path& run, const QString& name) {
    const fs::path renamed = rename_run(run, name);
    std::ranges::replace(own_runs_, fs::path(run), renamed);
    history.include(renamed);
    selection.select({renamed});
}

void Workspace::set_live(bool live) {
    is_live_ = live;
    live_settings_.clear();
    run_live();
}

void Workspace::run_live() {
    if (!is_live_ || !document.parses()) return;
    const std::string settings = to_toml(settings_of(document.tree()));
    if (std::exchange(live_settings_, settings) != settings) enqueue(true);
}

void Workspace::remove_stale_live_runs(const fs::path& newest) {
    try {
        for (const fs::path& path : results_in(newest.parent_path())) {
            if (is_live_run(path) && path != newest && own_live_runs_.erase(file_stamp(path)) > 0) remove_run(path);
        }
    } catch (const std::system_error&) {
        return;  // The run stays in the list, where the user can delete it.
    }
}

}  // namespace orrery::ui
