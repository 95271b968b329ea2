#pragma once

#include <filesystem>
#include <functional>

#include "compute/device/device.hpp"

/// A scheduler gives a job its cards through variables that only CUDA and ROCm read. Vulkan lists every card of the
/// machine, other people's too.
namespace orrery {

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);

/// Vulkan's devices, without those that `CUDA_VISIBLE_DEVICES` or `ROCR_VISIBLE_DEVICES` hide or might hide. If none is
/// left, one row that says so. `rocm_nodes` is the folder in which the kernel lists AMD's cards in ROCm's order.
std::vector<DeviceInfo> without_hidden_cards(
    std::vector<DeviceInfo> devices, const std::function<std::vector<DeviceInfo>()>& cuda_devices,
    const std::filesystem::path& rocm_nodes = "/sys/class/kfd/kfd/topology/nodes");

}  // namespace orrery
