#pragma once

#include "compute/device/device.hpp"

namespace orrery {

/// A device's peak rates and lowest latencies, measured with microbenchmarks.
struct Ceilings {
    double copy_bytes_per_second = 0;  ///< Device to device, counting bytes read plus bytes written.
    double float64_flops = 0, float32_flops = 0;
    double launch_seconds = 0;  ///< Per launch, for many empty kernels in a row.
    double wait_seconds = 0;    ///< For one such launch and the wait for it.
    double upload_bytes_per_second = 0, download_bytes_per_second = 0;  ///< From and to ordinary host memory.
};

Ceilings measure_ceilings(Device& device);

}  // namespace orrery
