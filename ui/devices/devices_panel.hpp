#pragma once

#include <QScrollArea>
#include <QTimer>

#include "app/devices/selftest.hpp"
#include "ui/workspace.hpp"

class QFormLayout;
class QLabel;
class QVBoxLayout;

namespace orrery::ui {

/// Every device with its memory, the limits on the window's runs, and the ways to prove a GPU.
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
    std::vector<DeviceInfo> gpus_;  ///< Those that are usable.
    std::map<std::string, QLabel*> memory_;
    std::vector<QWidget*> for_gpus_;
    std::optional<std::vector<SelftestRow>> tested_;  ///< By the last self-test that ran to its end.
    bool is_listed_ = false;
    QTimer ticks_;
    Background search_, freeing_;
};

}  // namespace orrery::ui
