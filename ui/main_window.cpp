#include "ui/main_window.hpp"

#include <QCloseEvent>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>

#include "app/project/examples.hpp"
#include "app/results/result_file.hpp"
#include "app/version.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

MainWindow::MainWindow()
    : bar_(new RunBar(document_, runner_)),
      setup_(new SetupPanel(document_)),
      views_(new ViewGrid),
      runs_(new RunList),
      messages_(new MessagePanel) {
    addToolBar(bar_);
    setCentralWidget(views_);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    auto* history = new QTabWidget;
    history->setDocumentMode(true);
    history->addTab(runs_, "Runs");
    QDockWidget* left = add_dock(setup_, "Setup", Qt::LeftDockWidgetArea);
    QDockWidget* right = add_dock(history, "Runs", Qt::RightDockWidgetArea);
    QDockWidget* bottom = add_dock(messages_, "Problems and log", Qt::BottomDockWidgetArea);
    add_menus();
    connect_project();
    connect_runs();

    const int line = fontMetrics().height();
    resize(QSize(96 * line, 58 * line).boundedTo(screen()->availableSize() - QSize(0, 2 * line)));
    resizeDocks({left, right}, {26 * line, 11 * line}, Qt::Horizontal);
    resizeDocks({bottom}, {6 * line}, Qt::Vertical);
}

// The panels refer to the document and the runner, so they go first.
MainWindow::~MainWindow() {
    disconnect(&document_.history(), nullptr, this, nullptr);
    disconnect(&document_, nullptr, nullptr, nullptr);
    delete setup_;
    delete bar_;
}

QDockWidget* MainWindow::add_dock(QWidget* panel, const QString& name, Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(name, this);
    dock->setWidget(panel);
    dock->setTitleBarWidget(new QWidget);  // Its tabs name it.
    addDockWidget(area, dock);
    return dock;
}

void MainWindow::add_menus() {
    QMenu* file = menuBar()->addMenu("&File");
    QMenu* gallery = file->addMenu("&New from example");
    for (const EmbeddedProject& example : examples()) {
        const Value tree = parse_toml(example.text, example.name);
        gallery->addAction(qt(*tree.find("title")->as<std::string>()), this, [this, name = example.name] {
            if (may_discard_changes()) open_example(name);
        });
    }
    file->addAction("&Open…", QKeySequence::Open, this, [this] {
        const QString folder = document_.is_untitled() ? QString() : qt(document_.path().parent_path().string());
        const QString chosen =
            QFileDialog::getOpenFileName(this, "Open", folder, "Projects and results (*.orrery *.h5);;All files (*)");
        if (!chosen.isEmpty() && may_discard_changes()) open(chosen.toStdString());
    });
    file->addAction("&Save", QKeySequence::Save, this, &MainWindow::save);
    file->addAction("Save &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, this, &MainWindow::save_as);
    file->addSeparator();
    file->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);

    QAction *undo = document_.history().createUndoAction(this, "&Undo"),
            *redo = document_.history().createRedoAction(this, "&Redo");
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts(QKeySequence::Redo);
    menuBar()->addMenu("&Edit")->addActions({undo, redo});
    menuBar()->addMenu("&Run")->addActions({bar_->run_action(), bar_->stop_action()});
    QMenu* view = menuBar()->addMenu("&View");
    for (const auto* dock : findChildren<QDockWidget*>()) view->addAction(dock->toggleViewAction());
    menuBar()->addMenu("&Help")->addAction("&About Orrery", this, [this] {
        QMessageBox::about(this, "About",
                           QString("Orrery %1\nA workbench for simulations on CPUs and GPUs.\n\n"
                                   "Free software under the GNU General Public License, version 3 or later.")
                               .arg(program_version()));
    });
}

void MainWindow::connect_project() {
    const auto check = [this] {
        if (!runner_.is_running()) messages_->forget_run();
        checker_.check(bar_->draft());
    };
    connect(&document_, &Document::changed, this, check);
    connect(bar_->device_picker(), &QComboBox::currentIndexChanged, this, check);
    connect(&document_, &Document::changed, this, &MainWindow::show_title);
    connect(&document_.history(), &QUndoStack::cleanChanged, this, &MainWindow::show_title);
    connect(&document_, &Document::refused, messages_, &MessagePanel::report_failure);
    connect(&document_, &Document::replaced, this, [this] {
        runner_.stop();
        text_of_run_.reset();
        views_->follow(nullptr);
    });
    connect(&checker_, &Checker::checked, this, [this](const Verdict& verdict) {
        setup_->show_verdict(verdict);
        messages_->show_verdict(verdict);
        const bool run_is_shown = text_of_run_ && (runner_.is_running() || text_of_run_ == document_.text());
        if (!verdict.preview || run_is_shown) return;
        text_of_run_.reset();
        views_->follow(verdict.preview);
    });
    connect(messages_, &MessagePanel::error_chosen, setup_, &SetupPanel::reveal_error);
}

void MainWindow::connect_runs() {
    connect(bar_->run_action(), &QAction::triggered, this, [this] {
        text_of_run_ = document_.text();
        messages_->forget_run();
    });
    connect(&runner_, &Runner::began, this, [this](const std::shared_ptr<LiveResult>& live, const QString& path) {
        if (text_of_run_) views_->follow(live);
        runs_->add(path);
        messages_->note("writing " + path);
    });
    connect(&runner_, &Runner::advanced, views_, &ViewGrid::refresh);
    connect(&runner_, &Runner::noted, messages_, &MessagePanel::note);
    connect(&runner_, &Runner::ended, this, [this](const RunOutcome& outcome) {
        const bool refused = outcome.attributes.status.empty();
        if (!refused) runs_->conclude(outcome.attributes);
        if (refused) setup_->reveal_error();
        if (!outcome.error.empty() && !(refused && messages_->has_project_error()))
            messages_->report_failure(qt(outcome.error));
    });
}

void MainWindow::show_title() {
    setWindowTitle(qt(document_.path().stem().string()) + (document_.is_untitled() ? " (not saved)[*]" : "[*]"));
    setWindowModified(!document_.history().isClean());
}

bool MainWindow::open(const std::filesystem::path& file) {
    try {
        if (file.extension() == ".h5") {
            document_.reset(read_result_header(file).project, {}, file.stem());
        } else {
            document_.reset(read_project_text(file), file);
        }
        return true;
    } catch (const InputError& error) {
        complain("The file cannot be opened.", error.what());
        return false;
    }
}

void MainWindow::open_example(const std::string& name) {
    document_.reset(std::string(find_example(name).text), {}, name);
}

bool MainWindow::save() {
    return document_.is_untitled() ? save_as() : save_to(document_.path());
}

bool MainWindow::save_as() {
    QFileDialog dialog(this, "Save as",
                       qt((document_.is_untitled() ? document_.path().filename() : document_.path()).string()),
                       "Projects (*.orrery)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("orrery");
    return dialog.exec() == QDialog::Accepted && save_to(dialog.selectedFiles().value(0).toStdString());
}

bool MainWindow::save_to(const std::filesystem::path& file) {
    try {
        document_.save(file);
        show_title();
        return true;
    } catch (const std::system_error& error) {
        complain("The project was not saved. Use Save as, with another folder.", error.what());
        return false;
    }
}

bool MainWindow::may_discard_changes() {
    if (document_.history().isClean()) return true;
    const auto answer =
        QMessageBox::question(this, "Unsaved changes", "Save the changes to this project?",
                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

void MainWindow::complain(const QString& what, const QString& why) {
    QMessageBox::warning(this, "Orrery", as_rich_text(what + "\n\n" + why));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(may_discard_changes());
}

}  // namespace orrery::ui
