#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compute/discovery.hpp"

namespace orrery {

/// A card whose `DeviceInfo::float64_slowdown` is at least this counts as slow in float64.
constexpr int slow_float64 = 8;

struct DeviceRequest {
    std::string backend = "auto";  ///< auto, cpu, gpu, cuda or vulkan.
    std::optional<int> index;
    Precision precision = Precision::float64;
    std::size_t size = 0, gpu_min_size = 0;
    bool is_default_size = false;  ///< `gpu_min_size` is the model's, which was measured on a discrete card.
    int threads = 1;               ///< The number of threads that the CPU would use.
    std::string size_unit;         ///< The unit of `size` and `gpu_min_size`, in the plural.
    std::size_t least_memory = 0;  ///< Bytes that a device must have free.

    /// By device label: the size from which it was measured to beat the CPU. Overrides `gpu_min_size`.
    std::map<std::string, std::size_t> measured_sizes;

    /// The backends that can run the problem, the best first, and why the others cannot.
    std::vector<std::string> backends{"cuda", "vulkan", "cpu"};
    std::string why_not_others;
};

struct DeviceChoice {
    DeviceInfo device;
    std::string reason;                 ///< Why `auto` chose the CPU.
    std::vector<std::string> warnings;  ///< About GPUs that are present but were skipped.
};

/// Throws BackendError if the requested backend is unavailable. Choosing the CPU by name or by size loads no driver.
DeviceChoice choose_device(const DeviceRequest& request);

/// False if the request goes to the CPU by name or by size.
bool may_choose_gpu(const DeviceRequest& request);

/// `chosen`, and the other cards of its backend and kind that can run the problem: at most `most`, unless that is 0.
std::vector<DeviceInfo> similar_cards(const DeviceInfo& chosen, const DeviceRequest& request, std::size_t most);

}  // namespace orrery
