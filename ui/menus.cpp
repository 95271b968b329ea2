#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMessageBox>

#include "app/version.hpp"
#include "ui/export/export_dialog.hpp"
#include "ui/main_window.hpp"
#include "ui/runs/convergence_dialog.hpp"
#include "ui/runs/run_bar.hpp"
#include "ui/runs/run_labels.hpp"
#include "ui/shell/gallery.hpp"
#include "ui/shell/manual.hpp"
#include "ui/shell/pack_dialog.hpp"
#include "ui/shell/panel_layout.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/theme.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

QAction* MainWindow::for_project(QAction* action) {
    project_actions_.append(action);
    return action;
}

void MainWindow::add_file_menu() {
    QMenu* menu = menuBar()->addMenu("&File");
    menu->addMenu(gallery_->new_menu());
    shows_gallery_ = menu->addAction("E&xamples", QKeySequence::New, this, &MainWindow::show_gallery);
    shows_gallery_->setCheckable(true);
    menu->addAction("&Open…", QKeySequence::Open, &files_, &ProjectFiles::choose_and_open);
    QMenu* recent = menu->addMenu("Open &recent");
    connect(menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& file : recent_files())
            recent->addAction(as_button_text(file), this, [this, file] { files_.open(file.toStdString()); });
        recent->setEnabled(!recent->isEmpty());
    });
    menu->addSeparator();
    for_project(menu->addAction("&Save", QKeySequence::Save, &files_, &ProjectFiles::save));
    for_project(menu->addAction("Save &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, &files_, &ProjectFiles::save_as));
    menu->addSeparator();
    for_project(menu->addAction("&Export view…", Qt::CTRL | Qt::Key_E, this,
                                [this] { export_view(panels_->views().board().current_view()); }));
    for_project(menu->addAction("Export pa&ge…", Qt::CTRL | Qt::SHIFT | Qt::Key_E, this, [this] {
        if (ExportDialog* dialog = export_view(panels_->views().board().current_view())) dialog->choose_page();
    }));
    for_project(
        menu->addAction("&Pack for a colleague…", this, [this] { (new PackDialog(workspace_, this))->open(); }));
    menu->addSeparator();
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::add_edit_and_run_menus() {
    QUndoStack& history = workspace_.document.history();
    QAction *undo = history.createUndoAction(this, "&Undo"), *redo = history.createRedoAction(this, "&Redo");
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts(QKeySequence::Redo);
    QMenu* edit = menuBar()->addMenu("&Edit");
    edit->addActions({undo, redo});
    edit->addSeparator();
    for_project(edit->addAction("&Find a key", QKeySequence::Find, this, [this] {
        panels_->toggles()[0]->setChecked(true);
        panels_->setup().start_search();
    }));
    for_project(edit->addAction("&Copy picture", Qt::CTRL | Qt::SHIFT | Qt::Key_C, this,
                                [this] { copy_view(panels_->views().board().current_view()); }));

    QMenu* run = menuBar()->addMenu("&Run");
    run->addActions(bar_->commands());
    for_project(bar_->commands().front());
    for_project(bar_->commands().back());
    run->addSeparator();
    for_project(
        run->addAction("Check con&vergence…", this, [this] { (new ConvergenceDialog(workspace_, this))->open(); }));
    for_project(run->addAction("&Copy as command", this, &MainWindow::copy_command));
}

void MainWindow::copy_command() {
    const Document& document = workspace_.document;
    if (document.is_untitled() &&
        (ask(this, "A command needs the project as a file.", {}, {"Save as…"}) != 0 || !files_.save()))
        return;
    try {
        QGuiApplication::clipboard()->setText(
            command_for(workspace_.draft(), parse_toml(document.saved_text(), document.path())));
    } catch (const InputError& error) {
        show_error_box(this, "The command cannot be built, because the project's text is not valid.", error.what());
    }
}

void MainWindow::add_view_menu() {
    QMenu* menu = menuBar()->addMenu("&View");
    ViewArea& area = panels_->views();
    Timeline& timeline = area.timeline();
    for_project(menu->addAction("P&lay or pause", Qt::CTRL | Qt::Key_Space, &timeline, &Timeline::toggle_play));
    for_project(
        menu->addAction("Next &frame", Qt::CTRL | Qt::Key_Period, &timeline, [&timeline] { timeline.step(1); }));
    for_project(
        menu->addAction("Frame &before", Qt::CTRL | Qt::Key_Comma, &timeline, [&timeline] { timeline.step(-1); }));
    for_project(menu->addAction("&Next page", Qt::CTRL | Qt::Key_PageDown, &area, [&area] { area.turn_page(1); }));
    for_project(menu->addAction("Page bef&ore", Qt::CTRL | Qt::Key_PageUp, &area, [&area] { area.turn_page(-1); }));
    for_project(menu->addAction("Reset &views", this, [this] { workspace_.views.replace({}); }));
    menu->addSeparator();
    for (QAction* toggle : panels_->toggles()) menu->addAction(for_project(toggle));
    for_project(menu->addAction("Reset la&yout", panels_, &PanelLayout::reset_layout));
    menu->addSeparator();
    QMenu* themes = menu->addMenu("&Theme");
    auto* one_of = new QActionGroup(this);
    for (const QString& name : theme_names()) {
        QAction* action = one_of->addAction(themes->addAction("&" + name, [name] { set_theme(name); }));
        action->setCheckable(true);
        action->setChecked(name == chosen_theme());
    }
}

void MainWindow::add_help_menu() {
    QMenu* menu = menuBar()->addMenu("&Help");
    menu->addAction("Ma&nual", Qt::Key_F1, this, [this] {
        auto* manual = findChild<Manual*>();
        if (manual == nullptr) manual = new Manual(this);
        const Model* model = model_named_in(workspace_.document.tree());
        if (!manual->isVisible())
            manual->show_page(model != nullptr && !shows_gallery_->isChecked() ? qt(model->name + ".md") : "README.md");
        manual->show();
        manual->raise();
        manual->activateWindow();
    });
    menu->addAction("&Mouse and keys", this, [this] {
        QMessageBox::about(this, "Mouse and keys",
                           "<b>In a view</b><table cellpadding=4>"
                           "<tr><td>Drag, or the arrow keys<td>Pan, or turn a 3-D view"
                           "<tr><td>Wheel, or + and −<td>Zoom; over a chart's y axis, along y"
                           "<tr><td>Shift and drag<td>Zoom to a box"
                           "<tr><td>Ctrl and drag<td>Cut a map along a line"
                           "<tr><td>Double-click, or Home<td>Show all"
                           "<tr><td>Right-click, or Menu<td>Data, style, cuts, pins and export</table>");
    });
    menu->addAction("&About Orrery", this, [this] {
        QMessageBox::about(this, "About",
                           QString("Orrery %1\nA workbench for simulations on CPUs and GPUs.\n\n"
                                   "Free software under the GNU General Public License, version 3 or later.")
                               .arg(program_version()));
    });
}

}  // namespace orrery::ui
