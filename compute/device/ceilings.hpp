#pragma once

#include "compute/device/device.hpp"

namespace orrery {

/// The best that a device does, as measured with kernels that do nothing else.
struct Ceilings {
    double copy_bytes_a_second = 0;  ///< Within its memory, counting the bytes read and those written.
    double float64_flops = 0, float32_flops = 0;
    double launch_seconds = 0;                                      ///< Of an empty kernel among many.
    double wait_seconds = 0;                                        ///< For one such launch and the wait for it.
    double upload_bytes_a_second = 0, download_bytes_a_second = 0;  ///< From and to ordinary host memory.
};

Ceilings measure_ceilings(Device& device);

}  // namespace orrery
