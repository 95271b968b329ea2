#pragma once

#include <QComboBox>
#include <thread>

#include "app/project/project.hpp"

namespace orrery::ui {

/// The device for the window's runs. It is not saved in the project. Drivers are asked off the window's thread.
class DevicePicker : public QComboBox {
public:
    DevicePicker();

    /// None while the first entry leaves the choice to the project.
    [[nodiscard]] std::vector<Override> overrides() const;

    void follow(const Value& project);

private:
    std::jthread search_;
};

}  // namespace orrery::ui
