#pragma once

#include "compute/device/kernel.hpp"

namespace orrery::cuda {

/// The whole text for NVRTC. Its entry is `kernel_main`.
std::string to_cuda(const KernelSource& source, const Signature& signature);

}  // namespace orrery::cuda
