#include "ui/devices/devices_panel.hpp"

#include <QClipboard>
#include <QFormLayout>
#include <QGuiApplication>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>

#include "app/devices/report.hpp"
#include "compute/base/text.hpp"
#include "compute/discovery.hpp"
#include "ui/devices/benchmark_dialog.hpp"
#include "ui/devices/selftest_dialog.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QLabel* wrapping(QLabel* label) {
    label->setWordWrap(true);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QString title_of(const DeviceInfo& device) {
    if (device.backend == "cpu") return "CPU";
    return QString(device.backend == "cuda" ? "CUDA" : "Vulkan") +
           (device.present ? QString(" #%1").arg(device.index) : "");
}

}  // namespace

DevicesPanel::DevicesPanel(Workspace& workspace)
    : workspace_(workspace), list_(new QVBoxLayout), remark_(wrapping(secondary_label())) {
    setObjectName("devices");
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(new QWidget);
    auto* column = new QVBoxLayout(widget());
    column->setContentsMargins(6, 6, 6, 6);
    column->setSpacing(3);
    list_->setSpacing(1);
    column->addLayout(list_);
    add_buttons(*column);
    column->addSpacing(8);
    column->addWidget(in_bold(plain_label("Limits on runs")));
    auto* form = new QFormLayout;
    add_limit(*form, "threads", "Threads", 4096);
    add_limit(*form, "max_gpus", "GPUs", 64);
    add_limit(*form, "device_slots", "Slots", 64);
    column->addLayout(form);
    remark_->setObjectName("devices remark");
    column->addWidget(remark_);
    column->addStretch(1);
    ticks_.setInterval(250);
    connect(&ticks_, &QTimer::timeout, this, &DevicesPanel::show_memory);
}

void DevicesPanel::add_buttons(QVBoxLayout& column) {
    auto* grid = new QGridLayout;
    const auto add = [&](const QString& text, const QString& meaning, const auto& action) {
        auto* button = new QPushButton(text);
        button->setToolTip(as_rich_text(meaning));
        connect(button, &QPushButton::clicked, this, action);
        grid->addWidget(button, grid->count() / 2, grid->count() % 2);
        return button;
    };
    for_gpus_ = {
        add("Self-test", "Compare each GPU's results with the CPU's",
            [this] { (new SelftestDialog(gpus_, [this](const auto& rows) { tested_ = rows; }, this))->open(); }),
        add("Benchmark", "Time a GPU against the CPU at increasing sizes",
            [this] {
                auto* dialog = new BenchmarkDialog(gpus_, this);
                connect(dialog, &QDialog::finished, this,
                        [this] { workspace_.checker.check(workspace_.draft(), true); });
                dialog->open();
            }),
        add("Free pool", "Release the device memory that is pooled for the next run", [this] {
            freeing_.run([] {
                for (Device* device : opened_devices()) device->empty_pools();
                return [] {};
            });
        })};
    add("Copy report", "Copy the details for a bug report, including the self-test", [this] { copy_report(); });
    for (QWidget* button : for_gpus_) button->setEnabled(false);
    column.addLayout(grid);
}

void DevicesPanel::add_limit(QFormLayout& form, const char* key, const QString& label, int most) {
    auto* box = new QSpinBox;
    box->setObjectName(QString("limit ") + key);
    box->setRange(0, most);
    box->setSpecialValueText("the project's");
    box->setToolTip(as_rich_text(qt(project_keys().member("compute").member(key).label) +
                                 ", for all runs in the window. It is not saved in the project."));
    connect(box, &QSpinBox::valueChanged, this, [this, key](int limit) {
        QSettings().setValue(QString("limits/") + key, limit);
        workspace_.set_overrides(key, limit == 0 ? std::vector<Override>()
                                                 : std::vector<Override>{{{"compute", key}, std::to_string(limit)}});
    });
    box->setValue(QSettings().value(QString("limits/") + key).toInt());
    box->setAccessibleName(label);
    form.addRow(plain_label(label), box);
}

void DevicesPanel::showEvent(QShowEvent* /*event*/) {
    ticks_.start();
    if (std::exchange(is_listed_, true)) return;
    remark_->setText("Querying the drivers…");
    search_.run([this] { return [this, devices = list_devices()] { list(devices); }; });
}

void DevicesPanel::hideEvent(QHideEvent* /*event*/) {
    ticks_.stop();
}

void DevicesPanel::list(const std::vector<DeviceInfo>& devices) {
    remark_->clear();
    for (const DeviceInfo& device : devices) {
        list_->addWidget(in_bold(plain_label(title_of(device) + (device.usable ? "" : ": not usable"))));
        if (device.present) list_->addWidget(wrapping(plain_label(qt(device.name))));
        const QString facts = qt(device.usable ? device_details(device) : device.reason);
        list_->addWidget(wrapping(secondary_label(facts.left(1).toUpper() + facts.mid(1))));
        if (device.usable && device.backend != "cpu") {
            gpus_.push_back(device);
            list_->addWidget(memory_[device.label()] = wrapping(plain_label("0 bytes in use, 0 bytes pooled")));
            memory_[device.label()]->setObjectName(qt("memory of " + device.backend));
        }
        list_->addSpacing(8);
    }
    for (QWidget* button : for_gpus_) button->setEnabled(!gpus_.empty());
    show_memory();
}

void DevicesPanel::show_memory() {
    for (const Device* device : opened_devices()) {
        const auto label = memory_.find(device->info().label());
        const auto used = static_cast<double>(device->totals.bytes_used),
                   held = static_cast<double>(device->totals.bytes_held);
        if (label != memory_.end())
            label->second->setText(
                qt(format_bytes(used) + " in use, " + format_bytes(std::max(held - used, 0.0)) + " pooled"));
    }
}

void DevicesPanel::copy_report() {
    const auto copy = [this](const std::vector<SelftestRow>& rows) {
        QGuiApplication::clipboard()->setText(qt(full_report(rows)));
        remark_->setText("The report is on the clipboard.");
    };
    copy(tested_.value_or(std::vector<SelftestRow>()));
    if (tested_ || gpus_.empty()) return;
    // The report is copied again when the self-test ends.
    (new SelftestDialog(gpus_, [this, copy](const auto& rows) { copy(*(tested_ = rows)); }, this))->open();
}

}  // namespace orrery::ui
