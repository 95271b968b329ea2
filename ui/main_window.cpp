#include "ui/main_window.hpp"

#include <QCloseEvent>
#include <QMimeData>
#include <QRegularExpression>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>

#include "ui/export/export_dialog.hpp"
#include "ui/runs/run_bar.hpp"
#include "ui/runs/run_labels.hpp"
#include "ui/shell/gallery.hpp"
#include "ui/shell/panel_layout.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

MainWindow::MainWindow()
    : banner_(new Banner),
      files_(workspace_, *banner_, this),
      bar_(new RunBar(workspace_)),
      pages_(new QStackedWidget),
      gallery_(new Gallery),
      panels_(new PanelLayout(workspace_)) {
    addToolBar(bar_);
    pages_->addWidget(gallery_);
    pages_->addWidget(panels_);
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(banner_);
    layout->addWidget(pages_, 1);
    add_file_menu();
    add_edit_and_run_menus();
    add_view_menu();
    add_help_menu();
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);

    Document& document = workspace_.document;
    connect(gallery_, &Gallery::example_chosen, &files_, &ProjectFiles::open_example);
    connect(gallery_, &Gallery::file_chosen, this, [this](const QString& file) { files_.open(file.toStdString()); });
    connect(gallery_, &Gallery::model_chosen, this, [this](const Model* model) { files_.open_new(*model); });
    connect(gallery_, &Gallery::open_asked, &files_, &ProjectFiles::choose_and_open);
    connect(&panels_->views().board(), &ViewBoard::export_asked, this, &MainWindow::export_view);
    connect(&panels_->views().board(), &ViewBoard::copy_asked, this, &MainWindow::copy_view, Qt::QueuedConnection);
    connect(&document, &Document::replaced, this, [this] { show_gallery(false); });
    connect(&document, &Document::moved, this, &MainWindow::show_title);
    connect(&document.history(), &QUndoStack::cleanChanged, this, &MainWindow::show_title);
    connect(&workspace_.checker, &Checker::checked, this, [this](const CheckResult& check_result) {
        banner_->withdraw("device");
        if (check_result.lacks_device) {
            const auto run_on_cpu = [this] {
                bar_->device_picker().setCurrentText("CPU");
                workspace_.run();
            };
            banner_->post("device", "This project names a device that this machine lacks.",
                          {{"Run on CPU", run_on_cpu}});
        }
    });
    connect(&workspace_.queue, &RunQueue::needs_consent, this, &MainWindow::ask_for_consent);
    connect(&workspace_.queue, &RunQueue::ended, this, &MainWindow::offer_fix);
    connect(&workspace_.queue, &RunQueue::began, this, [this] { banner_->withdraw("fix"); });
    connect(&document, &Document::changed, this, [this] {
        banner_->withdraw("source");
        banner_->withdraw("fix");
    });

    show_gallery(true);
    if (!restoreGeometry(QSettings().value("layout/window").toByteArray())) fit_to_screen();
    files_.offer_recovery();
}

// The panels refer to the workspace, so destroy them first.
MainWindow::~MainWindow() {
    QSettings().setValue("layout/window", saveGeometry());
    workspace_.document.history().blockSignals(true);
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete bar_;
    delete centralWidget();
}

// A banner instead of a dialog, so that the user can read the code first.
void MainWindow::ask_for_consent(const Job& job, const std::string& source) {
    banner_->post(
        "source",
        "This run has GPU source code that was not typed here, and that can do anything its author intended. Read it "
        "first: it is in a tab beside Setup.",
        {{"Trust it and run", [this, job, source] { workspace_.allow_and_run(job, source); }}, {"Do not run", {}}});
}

void MainWindow::offer_fix(const Job& job, const RunOutcome& outcome) {
    if (!outcome.reason || outcome.reason->fix().empty() || job.resumes) return;
    const Fix& fix = outcome.reason->fix();
    banner_->post("fix",
                  QString("The run %1: %2. It needs %3.")
                      .arg(outcome.attributes.status.empty() ? "was refused" : "has stopped",
                           qt(outcome.reason->cause()), fix_text(fix)),
                  {{"Apply and run again", [this, fix] { workspace_.apply_and_run(fix); }}, {"Dismiss", {}}});
}

void MainWindow::fit_to_screen() {
    const int line = fontMetrics().height();
    resize(QSize(104 * line, 62 * line).boundedTo(screen()->availableSize() - QSize(0, 2 * line)));
}

bool MainWindow::is_settled() const {
    return !workspace_.checker.is_checking() && workspace_.history.is_current() && BackgroundWorker::are_all_idle() &&
           panels_->views().is_drawn();
}

void MainWindow::show_gallery(bool shown) {
    pages_->setCurrentWidget(shown ? static_cast<QWidget*>(gallery_) : panels_);
    bar_->setVisible(!shown);
    shows_gallery_->setChecked(shown);
    shows_gallery_->setEnabled(!workspace_.document.path().empty());
    for (QAction* action : project_actions_) action->setEnabled(!shown);
    show_title();
}

void MainWindow::show_title() {
    Document& document = workspace_.document;
    if (document.path().empty()) return;
    setWindowTitle(qt(document.path().stem().string()).replace("[*]", "[*][*]") +
                   (document.is_untitled() ? " (not saved)[*]" : "[*]"));
    setWindowModified(!document.history().isClean());
}

ExportDialog* MainWindow::export_view(std::optional<std::size_t> view) {
    if (!view || !workspace_.view_state.first().result) return nullptr;
    static const QRegularExpression not_for_names(R"([^\w]+)", QRegularExpression::UseUnicodePropertiesOption);
    const Document& document = workspace_.document;
    const View& chosen = workspace_.views[*view];
    const std::string name =
        document.path().stem().string() + "-" + qt(chosen.title).toLower().replace(not_for_names, "-").toStdString();
    std::vector<View> page = workspace_.views.all();
    std::erase_if(page, [&](const View& other) { return other.page != chosen.page; });
    auto* dialog =
        new ExportDialog(workspace_.view_state.request_for(chosen), std::move(page), document.folder_for_files() / name,
                         files_named_by(document.text(), document.path()), this);
    dialog->open();
    return dialog;
}

void MainWindow::copy_view(std::optional<std::size_t> view) {
    if (view && workspace_.view_state.first().result)
        copy_picture(this, workspace_.view_state.request_for(workspace_.views[*view]));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(files_.may_leave());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    QTimer::singleShot(
        0, this, [this, file = event->mimeData()->urls().value(0).toLocalFile()] { files_.open(file.toStdString()); });
}

}  // namespace orrery::ui
