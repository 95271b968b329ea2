#pragma once

#include <QScrollArea>
#include <QTimer>

#include "app/devices/selftest.hpp"
#include "ui/workspace.hpp"

class QFormLayout;
class QLabel;
class QVBoxLayout;

namespace orrery::ui {

/// Shows each device with its memory, the limits on the window's runs, and buttons to test a GPU.
class DevicesPanel : public QScrollArea {
public:
    explicit DevicesPanel(Workspace& workspace);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void add_buttons(QVBoxLayout& column);
    void add_limit(QFormLayout& form, const char* key, const QString& label, int most);
    void list(const std::vector<DeviceInfo>& devices);
    void show_memory();
    void copy_report();

    Workspace& workspace_;
    QVBoxLayout* list_;
    QLabel* remark_;
    std::vector<DeviceInfo> gpus_;  ///< Only the usable ones.
    std::map<std::string, QLabel*> memory_;
    std::vector<QWidget*> for_gpus_;
    std::optional<std::vector<SelftestRow>> tested_;  ///< From the last self-test that completed.
    bool is_listed_ = false;
    QTimer ticks_;
    BackgroundWorker search_, freeing_;
};

}  // namespace orrery::ui
