#pragma once

#include <memory>

#include "compute/device/device.hpp"

namespace orrery {

/// One run's leave to use a card, among the runs of this process. It is given back by its last copy.
using Slot = std::shared_ptr<const DeviceInfo>;

/// On the least busy of these devices, and of equals the first. Null if each has `most` runs already.
Slot take_slot(const std::vector<DeviceInfo>& devices, std::size_t most);

std::size_t slots_taken(const DeviceInfo& device);

}  // namespace orrery
