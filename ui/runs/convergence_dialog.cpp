#include "ui/runs/convergence_dialog.hpp"

#include <QDoubleSpinBox>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>
#include <QVBoxLayout>

#include "ui/runs/run_labels.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// Forwards progress at each whole per cent.
class ProgressRelay : public Watcher {
public:
    explicit ProgressRelay(std::function<void(int)> take) : take_(std::move(take)) {}

    void progress(const Progress& progress) override {
        const int percent = static_cast<int>(100 * progress.fraction);
        if (std::exchange(last_, percent) != percent) take_(percent);
    }

private:
    std::function<void(int)> take_;
    int last_ = -1;
};

QString percentage(double change) {
    return change < 1e-6 ? "< 0.0001 %" : QString::number(100 * change, 'g', change < 1 ? 2 : 3) + " %";
}

}  // namespace

ConvergenceDialog::ConvergenceDialog(Workspace& workspace, QWidget* parent)
    : TaskDialog("Check convergence", parent),
      table_(new QTableWidget),
      percent_(new QDoubleSpinBox),
      apply_(new QPushButton("Refine and run")) {
    const int line = fontMetrics().height();
    table_->setObjectName("changes");
    table_->setAccessibleName("Changes");
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->verticalHeader()->setDefaultSectionSize(line + 6);
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setTabKeyNavigation(false);
    percent_->setObjectName("tolerance");
    percent_->setAccessibleName("Tolerance");
    percent_->setDecimals(4);
    percent_->setRange(1e-4, 100);
    percent_->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
    percent_->setValue(100 * default_convergence_tolerance);
    percent_->setSuffix(" %");
    apply_->setEnabled(false);
    apply_->setAutoDefault(false);
    footer->insertWidget(1, apply_);
    auto* top = new QHBoxLayout;
    top->addWidget(secondary_label("How much each dataset changes when one setting is refined."), 1);
    top->addWidget(plain_label("Tolerance"));
    top->addWidget(percent_);
    auto* column = new QVBoxLayout(this);
    column->addLayout(top);
    column->addWidget(table_, 1);
    column->addLayout(footer);
    resize(56 * line, 28 * line);
    connect(percent_, &QDoubleSpinBox::valueChanged, this, &ConvergenceDialog::show_changes);
    connect(apply_, &QPushButton::clicked, this, [this, &workspace] {
        workspace.apply_and_run(found_.limiting()->refinement.edits);
        accept();
    });

    const auto work = [this, draft = workspace.draft(),
                       allows = workspace.allows_source()](const std::atomic<bool>& stop) {
        QString running;
        ProgressRelay relay([&](int percent) {
            post_to_gui(
                [this, text = QString("Running %1: %2 %").arg(running).arg(percent)] { status->setText(text); });
        });
        const auto report = [&](const Convergence& found, const std::string& next) {
            running = found.runs.empty() && running.isEmpty() ? qt(next) : "with " + qt(next);
            post_to_gui([this, found] {
                found_ = found;
                show_changes();
            });
        };
        try {
            const Convergence found = check_convergence(
                {draft.text, draft.path, draft.overrides},
                {.options = {.stop = &stop, .allows_source = allows}, .watchers = {&relay}, .report = report});
            report(found, "");
        } catch (const RunError&) {
            if (!stop) throw;
        }
    };
    status->setText("Starting…");
    start(work, [this](bool completed) {
        completed_ = completed;
        status->setText("Stopped.");
        show_changes();
    });
}

double ConvergenceDialog::tolerance() const {
    return percent_->value() / 100;
}

void ConvergenceDialog::show_changes() {
    table_->setRowCount(static_cast<int>(found_.datasets.size()));
    table_->setColumnCount(static_cast<int>(found_.runs.size()));
    for (int row = 0; const std::string& name : found_.datasets)
        table_->setVerticalHeaderItem(row++, new QTableWidgetItem(qt(name)));
    for (int column = 0; const RefinedRun& run : found_.runs) {
        auto* heading = new QTableWidgetItem(qt(run.refinement.name));
        heading->setToolTip(as_rich_text(fix_text(run.refinement.edits)));
        table_->setHorizontalHeaderItem(column, heading);
        for (int row = 0; const std::string& name : found_.datasets) {
            const auto change = run.changes.find(name);
            const bool is_known = change != run.changes.end(), is_large = is_known && change->second > tolerance();
            auto* item = new QTableWidgetItem(is_known ? (is_large ? "✗ " : "") + percentage(change->second) : "–");
            item->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
            if (is_large) item->setForeground(error_colour());
            table_->setItem(row++, column, item);
        }
        ++column;
    }
    if (!completed_) return;
    status->setText(qt(found_.verdict(tolerance())).remove('`'));
    const RefinedRun* worst = found_.limiting();
    apply_->setEnabled(worst != nullptr && worst->largest_change().second > tolerance());
    if (worst != nullptr) apply_->setToolTip(as_rich_text(fix_text(worst->refinement.edits) + "\nThis can be undone."));
}

}  // namespace orrery::ui
