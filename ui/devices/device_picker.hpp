#pragma once

#include <QComboBox>
#include <thread>

#include "app/project/project.hpp"

namespace orrery::ui {

/// Selects the device for the window's runs, without saving it in the project. Drivers are queried off the GUI thread.
class DevicePicker : public QComboBox {
public:
    DevicePicker();

    /// Empty for the first entry, which leaves the choice to the project.
    [[nodiscard]] std::vector<Override> overrides() const;

    void follow(const Value& project);

private:
    std::jthread search_;
};

}  // namespace orrery::ui
