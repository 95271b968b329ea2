#pragma once

#include <algorithm>

#include "compute/device/device.hpp"

namespace orrery::vulkan {

/// Limits the work in one submission. A desktop driver's watchdog resets a GPU that takes too long: amdgpu after 2 s,
/// and i915 after 0.64 s. Work is counted in loop iterations of about 16 instructions, over all threads.
class SubmissionBudget {
public:
    /// The slowest GPUs do 5e9 iterations per second, so they take 0.2 s. Vulkan does not report a card's speed, so it
    /// is estimated from the card's memory.
    SubmissionBudget(const DeviceInfo& device, const DeviceLimits& limits)
        : total_(1'000'000'000 * (device.integrated ? 1 : std::max<std::size_t>(device.memory_bytes >> 31U, 1))),
          min_threads_(total_ / limits.loop_iterations) {}

    /// Reserves and returns the number of workgroups to add to the open submission: all of `groups`, or as many as fill
    /// an empty submission. 0 means that the open one must be submitted first.
    std::size_t take(std::size_t groups, std::size_t workgroup, std::size_t iterations) {
        const std::size_t taken = std::clamp<std::size_t>(total_ / (workgroup * iterations), 1, groups);
        return take_whole(work_of(taken * workgroup, iterations)) ? taken : 0;
    }

    /// Adds work that cannot be divided. False means that the open submission must be submitted first.
    bool take_whole(std::size_t work) {
        if (used_ > 0 && used_ + work > total_) return false;
        used_ += work;
        return true;
    }

    /// A launch too small to fill the device takes as long as one that fills it.
    [[nodiscard]] std::size_t work_of(std::size_t threads, std::size_t iterations) const {
        return std::max(threads, min_threads_) * iterations;
    }

    [[nodiscard]] bool fits_one_submission(std::size_t work) const { return work <= total_; }

    void reset() { used_ = 0; }

private:
    std::size_t total_, min_threads_, used_ = 0;
};

}  // namespace orrery::vulkan
