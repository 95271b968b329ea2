#pragma once

#include "ui/runs/run_selection.hpp"
#include "ui/runs/source_trust.hpp"
#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// The state of a window, without any widgets: the project, its runs, and what the views show.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace();

    /// Stops the previous project's runs. `result` is the result file that the text came from, if any.
    void open(const std::string& text, const std::filesystem::path& path, bool untitled,
              const std::optional<std::filesystem::path>& result = {});

    /// The project as it would run now.
    [[nodiscard]] Draft draft() const { return {document.text(), document.path(), overrides()}; }

    /// Sets the window's overrides of `[compute]` keys. Each `owner` replaces only its own.
    void set_overrides(const std::string& owner, std::vector<Override> overrides);

    void run();
    void resume(const PastRun& run);

    /// Trusts this source code, and restarts the job that was refused because of it.
    void allow_and_run(Job job, const std::string& source);

    /// Applies the fix as one undo step, and runs.
    void apply_and_run(const Fix& fix);

    /// A predicate for whether the user trusts a source text, for work outside the queue.
    [[nodiscard]] std::function<bool(const std::string&)> allows_source() { return trust_.for_run(); }

    void restore_settings(const PastRun& run);

    /// The runs that this window has made since the project was opened.
    [[nodiscard]] const std::vector<std::filesystem::path>& own_runs() const { return own_runs_; }

    /// Throws system_error.
    void rename(const std::filesystem::path& run, const QString& name);

    /// In Live mode, each change of the settings starts a run that replaces the previous one.
    void set_live(bool live);

    Document document;
    Checker checker;
    RunQueue queue;
    RunHistory history;
    ViewState view_state;
    ViewSet views{document, view_state};
    RunSelection selection{view_state, queue, history};

private:
    [[nodiscard]] std::vector<Override> overrides() const;
    void enqueue(bool is_live);
    void run_live();
    void remove_stale_live_runs(const std::filesystem::path& newest);

    SourceTrust trust_{document};
    std::map<std::string, std::vector<Override>> overrides_;
    bool is_live_ = false;
    std::string live_settings_;
    std::filesystem::path last_live_, shown_live_;
    std::set<std::string> own_live_runs_;  ///< File stamps, since another window may reuse a freed name.
    std::vector<std::filesystem::path> own_runs_;
    QTimer live_delay_;
};

}  // namespace orrery::ui
