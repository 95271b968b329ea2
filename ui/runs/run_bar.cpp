#include "ui/runs/run_bar.hpp"

#include <QPainter>

#include "compute/base/text.hpp"
#include "ui/setup/field.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QIcon filled_icon(const QPolygonF& shape, QColor colour) {
    QPixmap picture(64, 64);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(shape);
    return picture;
}

QLabel* spaced_label(const QString& text) {
    QLabel* label = plain_label(text);
    label->setContentsMargins(10, 0, 4, 0);
    return label;
}

}  // namespace

RunBar::RunBar(Document& document, Runner& runner)
    : QToolBar("Run"),
      document_(document),
      device_(new DevicePicker),
      bar_(new QProgressBar),
      status_(spaced_label("")) {
    setObjectName("run bar");
    setMovable(false);
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setIconSize({18, 18});
    toggleViewAction()->setVisible(false);

    run_ = addAction(filled_icon({{{12, 6}, {58, 32}, {12, 58}}}, {0x2E, 0x9E, 0x4F}), "&Run", Qt::Key_F5, this,
                     [this, &runner] {
                         show_running(true);
                         show_progress({.activity = "starting"});
                         runner.start(draft());
                     });
    stop_ = addAction(filled_icon(QRectF(10, 10, 44, 44), {0xD3, 0x3F, 0x3F}), "&Stop", Qt::SHIFT | Qt::Key_F5, &runner,
                      &Runner::stop);
    run_->setToolTip("Run the project (F5)");
    stop_->setToolTip("Stop, keeping what was computed (Shift+F5)");
    addSeparator();

    addWidget(spaced_label("Device"));
    addWidget(device_);
    addWidget(spaced_label("Precision"));
    auto* precision =
        new Field(document, project_keys().member("compute").member("precision"), {"compute", "precision"});
    precision->setFixedSize(fontMetrics().horizontalAdvance("float64") + 44, precision->sizeHint().height());
    addWidget(precision);
    connect(&document, &Document::changed, this, [this, precision] {
        precision->refresh();
        device_->follow(document_.tree());
    });

    addWidget(spaced_label(""));
    bar_->setRange(0, 1000);
    bar_->setFixedWidth(200);
    bar_->setAccessibleName("Progress");
    bar_slot_ = addWidget(bar_);
    status_->setObjectName("status");
    status_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    status_->setMinimumWidth(1);  // Cut short in a narrow window, rather than hidden.
    addWidget(status_);
    connect(&runner, &Runner::advanced, this, &RunBar::show_progress);
    connect(&runner, &Runner::ended, this, &RunBar::show_outcome);
    connect(&document, &Document::replaced, status_, &QLabel::clear);
    show_running(false);
}

void RunBar::show_running(bool running) {
    run_->setEnabled(!running);
    stop_->setEnabled(running);
    bar_slot_->setVisible(running);
}

void RunBar::show_progress(const Progress& progress) {
    bar_->setValue(qRound(1000 * progress.fraction));
    status_->setText(
        qt((progress.seconds_left ? format_duration(*progress.seconds_left) + " left, " : "") + progress.activity));
}

void RunBar::show_outcome(const RunOutcome& outcome) {
    show_running(false);
    const std::string time = format_duration(outcome.attributes.compute_seconds);
    if (outcome.error.empty()) {
        status_->setText(qt((outcome.attributes.status == "complete" ? "Complete in " : "Stopped after ") + time));
    } else {
        status_->setText(outcome.attributes.status.empty() ? "Not run: see Problems" : "Failed: see Problems");
    }
}

}  // namespace orrery::ui
