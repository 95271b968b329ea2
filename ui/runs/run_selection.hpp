#pragma once

#include "ui/runs/run_history.hpp"
#include "ui/runs/run_queue.hpp"
#include "ui/views/view_state.hpp"

namespace orrery::ui {

/// Decides which runs the views show. A new run is shown, unless the user is looking at others. When the settings
/// change, it shows the newest run with those settings, or else their initial state.
class RunSelection : public QObject {
    Q_OBJECT

public:
    using Paths = std::vector<std::filesystem::path>;

    RunSelection(ViewState& view_state, const RunQueue& queue, const RunHistory& history);

    /// At most two. With none, the views show the initial state.
    [[nodiscard]] const Paths& selected() const { return selected_; }
    void select(Paths results);

    /// Makes the views switch to the next run that starts.
    void await_run() { awaits_run_ = true; }

    /// Resets for another project. If that comes from a result, the result is shown whatever the check finds.
    void start_over(const std::optional<std::filesystem::path>& result);
    void take_check_result(const CheckResult& check_result);

    /// The project's run identity at its last check.
    [[nodiscard]] const std::optional<RunIdentity>& identity() const { return identity_; }

Q_SIGNALS:
    void changed();
    void failed(const QString& message);

private:
    struct Opened {
        std::shared_ptr<const Result> result;
        QDateTime written;
    };

    void take_growth(const std::shared_ptr<const Result>& result);
    void take_ending(const Job& job, const RunOutcome& outcome);
    void take_history();
    void open_stale();
    void show();
    [[nodiscard]] bool is_running(const std::filesystem::path& result) const;

    ViewState& view_state_;
    const RunQueue& queue_;
    const RunHistory& history_;

    Paths selected_;
    std::map<std::filesystem::path, Opened> opened_;
    std::shared_ptr<const Result> preview_, own_;  ///< `own_` is the window's last run, with its pictures.
    std::optional<RunIdentity> identity_;
    bool awaits_run_ = false, seeks_match_ = false, keeps_choice_ = false;
    BackgroundWorker opener_;
};

}  // namespace orrery::ui
