#pragma once

#include "ui/runs/run_history.hpp"
#include "ui/runs/run_queue.hpp"
#include "ui/views/showing.hpp"

namespace orrery::ui {

/// Decides what the views show. A run that starts is shown, unless the user is looking at others. When the settings
/// change it is the newest run that has them, or else their initial state.
class RunSelection : public QObject {
    Q_OBJECT

public:
    using Paths = std::vector<std::filesystem::path>;

    RunSelection(Showing& showing, const RunQueue& queue, const RunHistory& history);

    /// Two at most. With none the views show the initial state.
    [[nodiscard]] const Paths& selected() const { return selected_; }
    void select(Paths results);

    /// The views go over to the next run that starts.
    void await_run() { awaits_run_ = true; }

    /// For another project. If it comes from a result, that is shown whatever the verdict.
    void start_over(const std::optional<std::filesystem::path>& result);
    void take_verdict(const Verdict& verdict);

    /// Of the project, as it was last checked.
    [[nodiscard]] const std::optional<Recipe>& recipe() const { return recipe_; }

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

    Showing& showing_;
    const RunQueue& queue_;
    const RunHistory& history_;

    Paths selected_;
    std::map<std::filesystem::path, Opened> opened_;
    std::shared_ptr<const Result> preview_, own_;  ///< `own_` is the window's last run, with its pictures.
    std::optional<Recipe> recipe_;
    bool awaits_run_ = false, seeks_match_ = false, keeps_choice_ = false;
    Background opener_;
};

}  // namespace orrery::ui
