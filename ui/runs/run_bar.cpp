#include "ui/runs/run_bar.hpp"

#include "app/results/caveats.hpp"
#include "compute/base/text.hpp"
#include "ui/icons.hpp"
#include "ui/setup/field.hpp"

namespace orrery::ui {
namespace {

QLabel* spaced_label(const QString& text) {
    QLabel* label = plain_label(text);
    label->setContentsMargins(10, 0, 4, 0);
    return label;
}

}  // namespace

RunBar::RunBar(Workspace& workspace)
    : QToolBar("Run"),
      workspace_(workspace),
      device_(new DevicePicker),
      bar_(new QProgressBar),
      status_(spaced_label("")) {
    setObjectName("run bar");
    setMovable(false);
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setIconSize({18, 18});
    toggleViewAction()->setVisible(false);
    add_commands();
    addSeparator();

    Document& document = workspace.document;
    addWidget(spaced_label("Device"));
    addWidget(device_);
    addWidget(spaced_label("Precision"));
    auto* precision =
        new Field(document, project_keys().member("compute").member("precision"), {"compute", "precision"});
    precision->setFixedSize(fontMetrics().horizontalAdvance("float64") + 44, precision->sizeHint().height());
    addWidget(precision);
    connect(&document, &Document::changed, this, [this, precision, &document] {
        precision->refresh();
        device_->follow(document.tree());
    });
    connect(device_, &QComboBox::currentIndexChanged, this,
            [this] { workspace_.set_overrides("device", device_->overrides()); });

    addWidget(spaced_label(""));
    bar_->setRange(0, 1000);
    bar_->setFixedWidth(160);
    bar_->setAccessibleName("Progress");
    bar_slot_ = addWidget(bar_);
    status_->setObjectName("status");
    status_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    status_->setMinimumWidth(1);  // Truncated in a narrow window, rather than hidden.
    addWidget(status_);
    connect(&workspace.queue, &RunQueue::changed, this, &RunBar::show_queue);
    connect(&workspace.queue, &RunQueue::advanced, this, &RunBar::show_progress);
    connect(&workspace.queue, &RunQueue::ended, this, &RunBar::show_outcome);
    connect(&document, &Document::replaced, this, [this] {
        status_->clear();
        live_->setChecked(false);
    });
    show_queue();
}

void RunBar::add_commands() {
    RunQueue& queue = workspace_.queue;
    run_ = addAction(icon(Icon::run), "&Run", Qt::Key_F5, this, [this] {
        if (workspace_.queue.is_idle()) show_progress({.activity = "starting"});
        workspace_.run();
    });
    pause_ = addAction(icon(Icon::pause), "&Pause", Qt::Key_F6, &queue, &RunQueue::set_paused);
    stop_ = addAction(icon(Icon::stop), "&Stop", Qt::SHIFT | Qt::Key_F5, &queue, &RunQueue::stop);
    live_ = addAction(icon(Icon::live), "&Live", Qt::Key_F7, &workspace_, &Workspace::set_live);
    stop_all_ = new QAction("Stop &all", this);
    stop_all_->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_F5);
    connect(stop_all_, &QAction::triggered, &queue, &RunQueue::stop_all);
    run_->setToolTip("Run the project; during a run, add it to the queue (F5)");
    pause_->setToolTip("Pause or continue (F6)");
    stop_->setToolTip("Stop, keeping what was computed (Shift+F5)");
    live_->setToolTip("Run again after every change (F7)");
    pause_->setCheckable(true);
    live_->setCheckable(true);
}

void RunBar::show_queue() {
    const RunQueue& queue = workspace_.queue;
    for (QAction* action : {pause_, stop_, stop_all_}) action->setEnabled(queue.current() != nullptr);
    pause_->setChecked(queue.is_paused());
    bar_slot_->setVisible(queue.current() != nullptr);
}

void RunBar::show_progress(const Progress& progress) {
    const RunQueue& queue = workspace_.queue;
    std::string text = progress.seconds_left ? format_duration(*progress.seconds_left) + " left, " : "";
    text = (queue.is_paused() ? "Paused, " : text) + progress.activity;
    if (!queue.waiting().empty()) text += "; " + std::to_string(queue.waiting().size()) + " queued";
    bar_->setValue(qRound(1000 * progress.fraction));
    status_->setText(qt(text));
}

void RunBar::show_outcome(const Job& /*job*/, const RunOutcome& outcome) {
    const std::string time = format_duration(outcome.attributes.compute_seconds);
    if (outcome.error.empty() && outcome.attributes.status.empty()) {
        status_->setText("Not run: its source code needs your consent");
    } else if (outcome.error.empty()) {
        status_->setText(qt((outcome.attributes.status == "complete" ? "Complete in " : "Stopped after ") + time +
                            (caveats_of(outcome.attributes).empty() ? "" : ": see Problems")));
    } else {
        status_->setText(outcome.attributes.status.empty() ? "Not run: see Problems" : "Failed: see Problems");
    }
}

}  // namespace orrery::ui
