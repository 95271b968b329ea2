#include "ui/runs/run_selection.hpp"

#include "ui/runs/run_files.hpp"
#include "ui/runs/run_labels.hpp"

namespace orrery::ui {

namespace fs = std::filesystem;

RunSelection::RunSelection(ViewState& view_state, const RunQueue& queue, const RunHistory& history)
    : view_state_(view_state), queue_(queue), history_(history) {
    connect(&queue, &RunQueue::grew, this, &RunSelection::take_growth);
    connect(&queue, &RunQueue::ended, this, &RunSelection::take_ending);
    connect(&history, &RunHistory::changed, this, &RunSelection::take_history);
}

bool RunSelection::is_running(const fs::path& result) const {
    return queue_.current() != nullptr && queue_.current()->output == result;
}

void RunSelection::select(Paths results) {
    results.resize(std::min<std::size_t>(results.size(), 2));
    seeks_match_ = false;
    selected_ = std::move(results);
    std::erase_if(opened_, [&](const auto& entry) { return std::ranges::count(selected_, entry.first) == 0; });
    open_stale();
    show();
    Q_EMIT changed();
}

void RunSelection::start_over(const std::optional<fs::path>& result) {
    opener_.cancel();
    preview_ = own_ = nullptr;
    identity_.reset();
    opened_.clear();
    awaits_run_ = false;
    keeps_choice_ = result.has_value();
    view_state_.clear();
    select(result ? Paths{*result} : Paths());
}

void RunSelection::take_check_result(const CheckResult& check_result) {
    if (check_result.preview) preview_ = check_result.preview;
    const bool is_new = check_result.identity && !(identity_ && identity_->is_same_as(*check_result.identity));
    if (check_result.identity) identity_ = check_result.identity;
    const bool watches_run = queue_.current() != nullptr && (awaits_run_ || !selected_.empty());
    if (!std::exchange(keeps_choice_, false) && is_new && !watches_run) seeks_match_ = true;
    take_history();
}

void RunSelection::take_history() {
    if (!history_.is_current()) return;
    Paths left = selected_;
    std::erase_if(left, [&](const fs::path& path) { return history_.find(path) == nullptr && !is_running(path); });
    if (own_ && history_.find(own_->path()) == nullptr && !is_running(own_->path())) own_.reset();
    if (identity_ && (seeks_match_ || (left.empty() && !selected_.empty()))) {
        const auto matches = [&](const PastRun& run) {
            return run.problem.empty() && run.identity.is_same_as(*identity_);
        };
        const auto match = std::ranges::find_if(history_.runs(), matches);
        const PastRun* shown = left.empty() ? nullptr : history_.find(left[0]);
        if (shown == nullptr || !matches(*shown)) left = match == history_.runs().end() ? Paths() : Paths{match->path};
    }
    select(left);
}

void RunSelection::take_growth(const std::shared_ptr<const Result>& result) {
    const bool is_first = !own_ || &own_->catalogue() != &result->catalogue();
    const bool follows = std::exchange(awaits_run_, awaits_run_ && !is_first) || selected_.empty() ||
                         (own_ && selected_[0] == own_->path());
    own_ = result;
    if (!is_first || !follows) {
        show();
        return;
    }
    // Keep a second selected run, to compare each Live run with.
    Paths paths{result->path()};
    if (selected_.size() == 2 && is_live_run(result->path()))
        paths.push_back(selected_[is_live_run(selected_[1]) ? 0 : 1]);
    select(paths);
    view_state_.go_to_frame(live_frame);
}

// A stopped run's live picture differs from its last frame, which is what the file shows.
void RunSelection::take_ending(const Job& job, const RunOutcome& outcome) {
    if (own_ && own_->path() == job.output && outcome.attributes.status != "complete" && !job.is_live)
        own_ = own_->without_pictures();
    if (queue_.waiting().empty()) awaits_run_ = false;
    show();
}

void RunSelection::open_stale() {
    std::map<fs::path, QDateTime> stale;
    for (const fs::path& path : selected_) {
        const PastRun* run = history_.find(path);
        const bool is_own = is_running(path) || (own_ && own_->path() == path && (run == nullptr || !run->is_growing));
        if (own_ && own_->path() == path && !is_own) own_.reset();  // Another process has resumed it.
        if (run != nullptr && !is_own && (!opened_.contains(path) || opened_[path].written != run->written))
            stale[path] = run->written;
    }
    if (stale.empty()) return;
    opener_.run([this, stale] {
        std::map<fs::path, Opened> opened;
        QString problem;
        for (const auto& [path, written] : stale) {
            opened[path].written = written;
            try {
                opened[path].result = Result::open(path);
            } catch (const std::exception& error) {
                if (std::error_code absent; fs::exists(path, absent)) problem = error.what();
            }
        }
        return [this, opened, problem] {
            for (const auto& [path, entry] : opened) opened_[path] = entry;
            if (!problem.isEmpty()) Q_EMIT failed(problem);
            show();
        };
    });
}

void RunSelection::show() {
    std::vector<ViewState::Source> sources;
    for (const fs::path& path : selected_) {
        const PastRun* run = history_.find(path);
        const bool is_own = own_ && own_->path() == path;
        if (!is_own && !opened_.contains(path)) return;  // Keep the current display until the file is open.
        if (const auto result = is_own ? own_ : opened_[path].result)
            sources.push_back({result, run_name(path), is_own ? is_running(path) : run != nullptr && run->is_growing});
    }
    if (sources.empty() && preview_ && !seeks_match_) sources.push_back({preview_, "Initial state"});
    const PastRun *first = selected_.size() == 2 ? history_.find(selected_[0]) : nullptr,
                  *second = first != nullptr ? history_.find(selected_[1]) : nullptr;
    if (second != nullptr && sources.size() == 2) {
        // "g = 500" says more in a figure than "Run 2".
        const QStringList labels = distinguishing_labels({&first->identity.settings, &second->identity.settings});
        for (const std::size_t k : {0, 1}) {
            if (!has_own_name(selected_[k]) && labels[0] != labels[1])
                sources[k].legend = labels[static_cast<qsizetype>(k)];
        }
    }
    sources.resize(2);
    view_state_.show(sources[0], sources[1]);
}

}  // namespace orrery::ui
