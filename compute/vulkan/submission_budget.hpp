#pragma once

#include <algorithm>

#include "compute/device/device.hpp"

namespace orrery::vulkan {

/// Bounds the work in one submission. A desktop's driver resets a GPU that takes too long over one: amdgpu after 2 s,
/// and i915 after 0.64 s. Work counts the loop iterations of all threads, each of some 16 instructions.
class SubmissionBudget {
public:
    /// The slowest GPUs make 5e9 iterations a second, so they take 0.2 s. Vulkan does not tell a card's speed, but its
    /// memory is a guide to it.
    SubmissionBudget(const DeviceInfo& device, const DeviceLimits& limits)
        : total_(1'000'000'000 * (device.integrated ? 1 : std::max<std::size_t>(device.memory_bytes >> 31U, 1))),
          least_threads_(total_ / limits.loop_iterations) {}

    /// How many of a launch's workgroups the open submission can take, which are then counted. They are all that are
    /// left, or else as many as fill an empty submission. 0: submit it first.
    std::size_t take(std::size_t groups, std::size_t workgroup, std::size_t iterations) {
        const std::size_t taken = std::clamp<std::size_t>(total_ / (workgroup * iterations), 1, groups);
        // Few threads do not finish sooner than enough to fill the device.
        const std::size_t work = std::max(taken * workgroup, least_threads_) * iterations;
        if (used_ > 0 && used_ + work > total_) return 0;
        used_ += work;
        return taken;
    }

    void reset() { used_ = 0; }

private:
    std::size_t total_, least_threads_, used_ = 0;
};

}  // namespace orrery::vulkan
