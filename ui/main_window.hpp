#pragma once

#include <QMainWindow>

#include "ui/runs/message_panel.hpp"
#include "ui/runs/run_bar.hpp"
#include "ui/runs/run_list.hpp"
#include "ui/setup/setup_panel.hpp"
#include "ui/views/view_grid.hpp"

namespace orrery::ui {

/// Puts the panels together, and opens and saves files.
class MainWindow : public QMainWindow {
public:
    MainWindow();
    ~MainWindow() override;

    /// A project, or the project inside a result. If that fails it says why, and the open work stays.
    bool open(const std::filesystem::path& file);
    void open_example(const std::string& name);
    bool save();

    Document& document() { return document_; }
    [[nodiscard]] const ViewGrid& views() const { return *views_; }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    QDockWidget* add_dock(QWidget* panel, const QString& name, Qt::DockWidgetArea area);
    void add_menus();
    void connect_project();
    void connect_runs();
    void show_title();
    bool save_as();
    bool save_to(const std::filesystem::path& file);
    bool may_discard_changes();
    void complain(const QString& what, const QString& why);

    Document document_;
    Checker checker_;
    Runner runner_;
    RunBar* bar_;
    SetupPanel* setup_;
    ViewGrid* views_;
    RunList* runs_;
    MessagePanel* messages_;
    std::optional<std::string> text_of_run_;  ///< While the views show a run.
};

}  // namespace orrery::ui
