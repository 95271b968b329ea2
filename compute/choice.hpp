#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compute/device/device.hpp"

namespace orrery {

/// The CPU, then the rows of CUDA, then those of Vulkan. The first call loads the drivers.
std::vector<DeviceInfo> list_devices();

DeviceInfo describe_cpu();

/// Opened once, and kept with its kernels for the life of the process.
Device& open_device(const DeviceInfo& info);

struct DeviceRequest {
    std::string backend = "auto";  ///< auto, cpu, gpu, cuda or vulkan.
    std::optional<int> index;
    Precision precision = Precision::float64;
    std::size_t size = 0, gpu_min_size = 0;
    std::string size_unit;         ///< What both count, in the plural.
    std::size_t least_memory = 0;  ///< Bytes that a device must have free.
};

struct DeviceChoice {
    DeviceInfo device;
    std::string reason;                 ///< Why `auto` took the CPU.
    std::vector<std::string> warnings;  ///< Of GPUs that are present but were passed over.
};

/// Throws BackendError if what was asked for is not to be had. A choice of the CPU by name or size touches no driver.
DeviceChoice choose_device(const DeviceRequest& request);

/// The other devices of `chosen`'s backend and kind that can take the problem. With it they are at most `most`, unless
/// that is 0.
std::vector<Device*> companions_of(const DeviceInfo& chosen, const DeviceRequest& request, std::size_t most);

}  // namespace orrery
