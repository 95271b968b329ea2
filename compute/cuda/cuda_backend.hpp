#pragma once

#include "compute/device/device.hpp"

namespace orrery::cuda {

/// A row for each card, or one that says why there is none.
std::vector<DeviceInfo> find_devices();

std::unique_ptr<Device> open_device(const DeviceInfo& info);

}  // namespace orrery::cuda
