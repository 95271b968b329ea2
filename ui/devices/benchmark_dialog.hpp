#pragma once

#include "app/devices/benchmark.hpp"
#include "ui/devices/task_dialog.hpp"

class QComboBox;
class QListWidget;

namespace orrery::ui {

class BenchmarkChart;

class BenchmarkDialog : public TaskDialog {
public:
    BenchmarkDialog(std::vector<DeviceInfo> gpus, QWidget* parent);

private:
    void measure();
    void take(const BenchmarkSeries& series);
    void save();

    std::vector<DeviceInfo> gpus_;
    QComboBox *device_, *problem_, *precision_;
    QPushButton *start_button_, *save_button_;
    QListWidget* list_;
    BenchmarkChart* chart_;
    std::vector<BenchmarkSeries> series_;  ///< One for each row of the list.
};

}  // namespace orrery::ui
