#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compute/discovery.hpp"

namespace orrery {

/// From this `DeviceInfo::float64_slowdown` on, a card is one for float32.
constexpr int slow_float64 = 8;

struct DeviceRequest {
    std::string backend = "auto";  ///< auto, cpu, gpu, cuda or vulkan.
    std::optional<int> index;
    Precision precision = Precision::float64;
    std::size_t size = 0, gpu_min_size = 0;
    bool is_default_size = false;  ///< `gpu_min_size` is the model's, which was measured on a discrete card.
    int threads = 1;               ///< That the CPU would use.
    std::string size_unit;         ///< What both count, in the plural.
    std::size_t least_memory = 0;  ///< Bytes that a device must have free.

    /// By a device's label: the size from which it was measured to be the faster, in place of `gpu_min_size`.
    std::map<std::string, std::size_t> measured_sizes;

    /// Those that can run the problem, the best first, and why the others cannot.
    std::vector<std::string> backends{"cuda", "vulkan", "cpu"};
    std::string why_not_others;
};

struct DeviceChoice {
    DeviceInfo device;
    std::string reason;                 ///< Why `auto` took the CPU.
    std::vector<std::string> warnings;  ///< Of GPUs that are present but were passed over.
};

/// Throws BackendError if what was asked for is not to be had. A choice of the CPU by name or size touches no driver.
DeviceChoice choose_device(const DeviceRequest& request);

/// `chosen`, and the other cards of its backend and kind that can take the problem: at most `most`, unless that is 0.
std::vector<DeviceInfo> cards_like(const DeviceInfo& chosen, const DeviceRequest& request, std::size_t most);

}  // namespace orrery
