#pragma once

#include <QMainWindow>

#include "ui/shell/project_files.hpp"

class QStackedWidget;

namespace orrery::ui {

class ExportDialog;
class PanelLayout;
class Gallery;
class RunBar;

/// Assembles the panels and the menus.
class MainWindow : public QMainWindow {
public:
    MainWindow();
    ~MainWindow() override;

    Workspace& workspace() { return workspace_; }
    ProjectFiles& files() { return files_; }

    /// True when nothing is being checked, read or drawn.
    [[nodiscard]] bool is_settled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void add_file_menu();
    void add_edit_and_run_menus();
    void add_view_menu();
    void add_help_menu();

    /// Enables the action only while a project is shown.
    QAction* for_project(QAction* action);
    void show_gallery(bool shown);
    void show_title();
    void ask_for_consent(const Job& job, const std::string& source);
    void offer_fix(const Job& job, const RunOutcome& outcome);
    void fit_to_screen();
    /// Null if there is nothing to export.
    ExportDialog* export_view(std::optional<std::size_t> view);
    void copy_view(std::optional<std::size_t> view);
    void copy_command();

    Workspace workspace_;
    Banner* banner_;
    ProjectFiles files_;
    RunBar* bar_;
    QStackedWidget* pages_;
    Gallery* gallery_;
    PanelLayout* panels_;
    QAction* shows_gallery_ = nullptr;
    QList<QAction*> project_actions_;
};

}  // namespace orrery::ui
