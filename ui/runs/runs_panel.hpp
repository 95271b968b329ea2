#pragma once

#include <QWidget>

#include "ui/workspace.hpp"

class QListWidget;
class QPlainTextEdit;

namespace orrery::ui {

/// Lists the project's runs, newest first, and shows how the selected ones differ from each other or from the project.
class RunsPanel : public QWidget {
public:
    explicit RunsPanel(Workspace& workspace);

private:
    void add_actions();
    void list_runs();
    void show_selection();
    void take_selection();
    void mark(const RunSelection::Paths& paths);
    [[nodiscard]] QString describe_selected() const;
    void rename_chosen();
    void delete_chosen();

    /// The selection in the list, which may include runs that cannot be shown yet.
    [[nodiscard]] RunSelection::Paths chosen() const;
    [[nodiscard]] const PastRun* chosen_run() const;

    Workspace& workspace_;
    QListWidget* list_;
    QPlainTextEdit* differences_;
    QAction *restore_ = nullptr, *resume_ = nullptr, *rename_ = nullptr, *delete_ = nullptr;
    RunSelection::Paths shown_;
    bool is_updating_ = false;
};

}  // namespace orrery::ui
