#pragma once

#include <memory>

#include "compute/device/device.hpp"

namespace orrery {

/// One run's reservation of a card, among the runs of this process. Released when the last copy is destroyed.
using Slot = std::shared_ptr<const DeviceInfo>;

/// Reserves the least busy of these devices, the first in a tie. Null if each already has `most` runs.
Slot take_slot(const std::vector<DeviceInfo>& devices, std::size_t most);

std::size_t slots_taken(const DeviceInfo& device);

}  // namespace orrery
