#include "ui/devices/selftest_dialog.hpp"

#include <QHeaderView>
#include <QTableWidget>
#include <QVBoxLayout>

#include "app/devices/report.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

SelftestDialog::SelftestDialog(const std::vector<DeviceInfo>& gpus,
                               const std::function<void(const std::vector<SelftestRow>&)>& take, QWidget* parent)
    : TaskDialog("Self-test", parent), table_(new QTableWidget(0, 6)) {
    const int line = fontMetrics().height();
    table_->setObjectName("self-test");
    table_->setAccessibleName("Self-test");
    table_->setHorizontalHeaderLabels({"Device", "Problem", "Precision", "Error", "Tolerance", "Result"});
    table_->horizontalHeader()->setDefaultSectionSize(6 * line);
    table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    table_->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(line + 6);
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setTabKeyNavigation(false);
    table_->setShowGrid(false);
    auto* column = new QVBoxLayout(this);
    column->addWidget(secondary_label("The relative error of each problem, against the CPU in float64."));
    column->addWidget(table_, 1);
    column->addLayout(footer);
    resize(54 * line, 32 * line);

    status->setText("Testing…");
    const auto work = [this, gpus](const std::atomic<bool>& stop) {
        for (const DeviceInfo& device : gpus) {
            if (!stop)
                selftest(device, [&](const SelftestRow& row) { post_to_gui([this, row] { add(row); }); },
                         {.stop = &stop});
        }
    };
    start(work, [this, take](bool completed) {
        status->setText((completed ? "" : "Stopped. ") + qt(selftest_summary(rows_)));
        if (completed) take(rows_);
    });
}

// Failures go to the top, where they are visible.
void SelftestDialog::add(const SelftestRow& row) {
    rows_.push_back(row);
    const int place = row.passed() ? table_->rowCount() : 0;
    table_->insertRow(place);
    const QStringList cells{qt(row.backend) + QString(" #%1").arg(row.index),
                            qt(row.problem),
                            qt(name_of(row.precision)),
                            row.failure.empty() ? QString::number(row.error, 'e', 1) : "did not run",
                            QString::number(row.tolerance, 'e', 0),
                            row.passed() ? "✓ agrees" : "✗ failed"};
    for (int column = 0; column < cells.size(); ++column) {
        auto* item = new QTableWidgetItem(cells[column]);
        if (!row.passed()) item->setForeground(error_colour());
        if (!row.failure.empty()) item->setToolTip(as_rich_text(qt(row.failure)));
        table_->setItem(place, column, item);
    }
    std::ranges::all_of(rows_, &SelftestRow::passed) ? table_->scrollToBottom() : table_->scrollToTop();
    status->setText("Testing… " + qt(selftest_summary(rows_)));
}

}  // namespace orrery::ui
