#pragma once

#include "app/devices/selftest.hpp"
#include "ui/devices/task_dialog.hpp"

class QTableWidget;

namespace orrery::ui {

class SelftestDialog : public TaskDialog {
public:
    /// `take` receives the rows if the test completes.
    SelftestDialog(const std::vector<DeviceInfo>& gpus,
                   const std::function<void(const std::vector<SelftestRow>&)>& take, QWidget* parent);

private:
    void add(const SelftestRow& row);

    QTableWidget* table_;
    std::vector<SelftestRow> rows_;
};

}  // namespace orrery::ui
