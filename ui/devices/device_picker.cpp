#include "ui/devices/device_picker.hpp"

#include <QStandardItemModel>

#include "compute/base/text.hpp"
#include "compute/choice.hpp"
#include "ui/background_worker.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

constexpr int backend_role = Qt::UserRole, index_role = Qt::UserRole + 1;

void add_device(QComboBox& box, const DeviceInfo& device) {
    const QString backend = device.backend == "cuda" ? "CUDA" : "Vulkan";
    auto* item = new QStandardItem(backend + ": " + (device.present ? qt(abridged(device.name, 28)) : "not available"));
    item->setData(qt(device.backend), backend_role);
    item->setData(device.index, index_role);
    item->setToolTip(as_rich_text(
        qt(device.usable ? device.label() + (device.software ? "\nA software device: slow." : "") : device.reason)));
    item->setEnabled(device.usable);
    static_cast<QStandardItemModel*>(box.model())->appendRow(item);
}

}  // namespace

DevicePicker::DevicePicker() {
    setObjectName("device");
    setAccessibleName("Device");
    setSizeAdjustPolicy(AdjustToContents);
    addItem("Auto");
    addItem("CPU", "cpu");
    search_ = std::jthread([this] {
        try {
            for (const DeviceInfo& device : list_devices()) {
                if (device.backend != "cpu") post(this, [this, device] { add_device(*this, device); });
            }
        } catch (const std::exception&) {
            return;  // Checking the project hits the same error, and shows it.
        }
    });
}

std::vector<Override> DevicePicker::overrides() const {
    if (currentIndex() <= 0) return {};
    return {{{"compute", "backend"}, toml_string(currentData(backend_role).toString().toStdString())},
            {{"compute", "device"}, std::to_string(currentData(index_role).toInt())}};
}

void DevicePicker::follow(const Value& project) {
    const Value* named = project.find(KeyPath{"compute", "backend"});
    const std::string backend =
        named != nullptr && named->as<std::string>() != nullptr ? lower_case(*named->as<std::string>()) : "auto";
    setItemText(0, backend == "auto" ? "Auto" : "As in the project: " + qt(abridged(backend, 10)));
}

}  // namespace orrery::ui
