#pragma once

#include <functional>
#include <future>

#include "compute/device/device.hpp"

namespace orrery {

/// The CPU, then the rows of CUDA, then those of Vulkan. The first call loads the drivers.
std::vector<DeviceInfo> list_devices();

/// `backend` is "cuda" or "vulkan".
std::vector<DeviceInfo> devices_of(const std::string& backend);

DeviceInfo describe_cpu();

/// Opened once, and kept with its kernels for the life of the process. A Vulkan device that was lost is opened again.
Device& open_device(const DeviceInfo& info);

/// Does not block: returns none while a device is being opened.
std::vector<Device*> opened_devices();

/// Queries one backend's driver for its devices on a separate thread, so that a hung driver blocks for at most
/// `timeout`.
class DeviceSearch {
public:
    DeviceSearch(std::string backend, std::function<std::vector<DeviceInfo>()> find, std::chrono::seconds timeout);

    /// If the search failed or has not ended in time, one row that says so.
    [[nodiscard]] std::vector<DeviceInfo> devices() const;

private:
    std::string backend_;
    std::chrono::steady_clock::time_point deadline_;
    std::shared_future<std::vector<DeviceInfo>> found_;
};

}  // namespace orrery
