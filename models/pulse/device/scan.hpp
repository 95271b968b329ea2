#pragma once

#include "models/pulse/device/kernel_batch.hpp"
#include "models/pulse/device/layout.hpp"

namespace orrery::pulse {

/// Integrals and sums along time, by `scan.kernel`. Lines that are too few to fill a device are cut into chunks.
class DeviceScan {
public:
    DeviceScan(const DeviceLayout& layout, Stream& stream, KernelBatch& kernels);

    void run(const Buffer& work, uint row, bool is_sum) const;

private:
    const DeviceLayout& layout_;
    Stream& stream_;
    std::size_t chunk_ = 0, groups_ = 0;
    std::shared_ptr<const Kernel> kernel_;
    Buffer totals_;
};

}  // namespace orrery::pulse
