#include "app/run/early_opening.hpp"

#include <atomic>
#include <exception>
#include <system_error>

namespace orrery {

void EarlyOpening::begin(const DeviceRequest& request) {
    static std::atomic<bool> has_begun;
    if (!may_choose_gpu(request) || has_begun.exchange(true)) return;
    // NOLINTBEGIN(bugprone-empty-catch): the run's own `choose_device` does what is left, and meets the same errors.
    const auto open = [request] {
        try {
            choose_device(request);
        } catch (const std::exception&) {
        }
    };
    try {
        thread_ = std::jthread(open);
    } catch (const std::system_error&) {
    }
    // NOLINTEND(bugprone-empty-catch)
}

BeforeInputs EarlyOpening::before_inputs() {
    return [this](const ComputeOptions& compute) {
        if (compute.backend != "auto")
            begin({.backend = compute.backend, .index = compute.device, .precision = compute.precision});
    };
}

}  // namespace orrery
