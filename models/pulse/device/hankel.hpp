#pragma once

#include "models/pulse/device/kernel_batch.hpp"
#include "models/pulse/device/layout.hpp"

namespace orrery::pulse {

/// The transform across a radial grid: a product with `Plane::hankel`, by `hankel.kernel` or by the vendor's library.
class DeviceHankel {
public:
    DeviceHankel(const DeviceLayout& layout, const Target& target, KernelBatch& kernels);

    void transform(const Buffer& to, const Buffer& from, std::size_t components) const;

    /// Calls to the vendor's library cannot be.
    [[nodiscard]] bool can_be_recorded() const { return kernel_ != nullptr; }

private:
    [[nodiscard]] std::size_t groups(std::size_t components) const;

    const DeviceLayout& layout_;
    Stream& stream_;
    std::size_t columns_ = 16, own_times_ = 4;  ///< Of a workgroup's threads, and of each thread.
    std::shared_ptr<const Kernel> kernel_;
    Buffer matrix_;
};

}  // namespace orrery::pulse
