#include "ui/devices/benchmark_dialog.hpp"

#include <QComboBox>
#include <QListWidget>
#include <QPushButton>
#include <QSettings>
#include <QVBoxLayout>

#include "compute/base/text.hpp"
#include "ui/devices/benchmark_chart.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

BenchmarkDialog::BenchmarkDialog(std::vector<DeviceInfo> gpus, QWidget* parent)
    : TaskDialog("Benchmark", parent),
      gpus_(std::move(gpus)),
      device_(new QComboBox),
      problem_(new QComboBox),
      precision_(new QComboBox),
      start_button_(new QPushButton("Start")),
      save_button_(new QPushButton("Save for Auto")),
      list_(new QListWidget),
      chart_(new BenchmarkChart) {
    for (const DeviceInfo& device : gpus_) device_->addItem(qt(abridged(device.label(), 44)));
    problem_->addItem("all");
    for (const std::string& name : benchmark_problems()) problem_->addItem(qt(name));
    precision_->addItems({"both", "float64", "float32"});
    auto* choices = new QHBoxLayout;
    for (const auto& [name, box] : {std::pair{"Device", device_}, {"Problem", problem_}, {"Precision", precision_}}) {
        box->setObjectName(name);
        box->setAccessibleName(name);
        choices->addWidget(plain_label(name));
        choices->addWidget(box);
        choices->addSpacing(8);
    }
    choices->addStretch(1);
    choices->addWidget(start_button_);
    start_button_->setDefault(true);
    save_button_->setEnabled(false);
    save_button_->setToolTip("From now on, Auto chooses a GPU by the sizes measured here");
    footer->insertWidget(1, save_button_);

    const int line = fontMetrics().height();
    list_->setObjectName("measured");
    list_->setAccessibleName("What was measured");
    list_->setFixedWidth(21 * line);
    list_->setWordWrap(true);
    list_->setSpacing(2);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    chart_->setObjectName("benchmark chart");
    auto* middle = new QHBoxLayout;
    middle->addWidget(list_);
    middle->addWidget(chart_, 1);
    auto* column = new QVBoxLayout(this);
    column->addLayout(choices);
    column->addLayout(middle, 1);
    column->addLayout(footer);
    resize(60 * line, 32 * line);
    status->setText("Other work on this machine distorts the timings.");

    connect(start_button_, &QPushButton::clicked, this, &BenchmarkDialog::measure);
    connect(save_button_, &QPushButton::clicked, this, &BenchmarkDialog::save);
    connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row >= 0) chart_->show_series(series_.at(static_cast<std::size_t>(row)));
    });
}

void BenchmarkDialog::measure() {
    BenchmarkOptions options{.tries_workgroups = true, .threads = QSettings().value("limits/threads").toInt()};
    if (problem_->currentIndex() > 0) options.trial.problems = {problem_->currentText().toStdString()};
    if (precision_->currentIndex() > 0)
        options.trial.precision = precision_->currentIndex() == 1 ? Precision::float64 : Precision::float32;
    const auto work = [this, options, device = gpus_.at(static_cast<std::size_t>(device_->currentIndex()))](
                          const std::atomic<bool>& stop) mutable {
        options.trial.stop = &stop;
        benchmark(device, options,
                  [&](const BenchmarkSeries& series) { post_to_gui([this, series] { take(series); }); });
    };
    start_button_->setEnabled(false);
    status->setText("Measuring…");
    start(work, [this](bool completed) {
        start_button_->setEnabled(true);
        status->setText(completed ? "Measured." : "Stopped.");
        if (series_.empty() || series_.back().is_finished) return;
        delete list_->takeItem(list_->count() - 1);
        series_.pop_back();
    });
}

void BenchmarkDialog::take(const BenchmarkSeries& series) {
    const bool follows = list_->currentRow() == list_->count() - 1;
    if (series_.empty() || series_.back().is_finished) {
        series_.emplace_back();
        list_->addItem("");
    }
    series_.back() = series;
    list_->item(list_->count() - 1)
        ->setText(qt(series.found.problem + ", " + std::string(name_of(series.found.precision)) + "\n" +
                     (series.is_finished ? summary_of(series) : "measuring…")));
    if (series.is_finished && series.failure.empty()) save_button_->setEnabled(true);
    if (!follows) return;
    list_->setCurrentRow(list_->count() - 1);
    chart_->show_series(series);
}

void BenchmarkDialog::save() {
    try {
        for (const BenchmarkSeries& series : series_) {
            if (series.is_finished && series.failure.empty()) save_measurements({series.found});
        }
        status->setText("Saved. Auto now uses these measurements.");
    } catch (const std::system_error& error) {
        status->setText(QString("The measurements cannot be saved: ") + error.what());
    }
}

}  // namespace orrery::ui
