#pragma once

#include "ui/runs/run_selection.hpp"
#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// All that a window works on, without any widget: the project, its runs, and what the views show.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace();

    /// Stops the runs of the project before. `result` is the file that the text came from, if it did.
    void open(const std::string& text, const std::filesystem::path& path, bool untitled,
              const std::optional<std::filesystem::path>& result = {});

    /// The project as it would run now.
    [[nodiscard]] Draft draft() const { return {document.text(), document.path(), overrides_}; }
    void set_overrides(std::vector<Override> overrides);

    void run();
    void resume(const PastRun& run);
    void restore_settings(const PastRun& run);

    /// In Live mode each change of the settings starts a run, which replaces the one before.
    void set_live(bool live);

    Document document;
    Checker checker;
    RunQueue queue;
    RunHistory history;
    Showing showing;
    ViewSet views{document, showing};
    RunSelection selection{showing, queue, history};

private:
    void enqueue(bool is_live);
    void run_live();
    void remove_stale_live_runs(const std::filesystem::path& newest);

    std::vector<Override> overrides_;
    bool is_live_ = false;
    std::string live_settings_;
    std::filesystem::path last_live_, shown_live_;
    QTimer live_delay_;
};

}  // namespace orrery::ui
