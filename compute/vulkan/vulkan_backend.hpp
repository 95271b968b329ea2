#pragma once

#include "compute/device/device.hpp"

namespace orrery::vulkan {

/// A row for each device, or one that says why there is none.
std::vector<DeviceInfo> find_devices();

std::unique_ptr<Device> open_device(const DeviceInfo& info);

}  // namespace orrery::vulkan
