#pragma once

#include "compute/device/kernel.hpp"

namespace orrery::cuda {

constexpr std::size_t warp_size = 32;

/// As profilers show it.
inline std::string entry_name(const KernelSource& source) {
    return "orrery_" + source.name;
}

/// The whole text for NVRTC.
std::string to_cuda(const KernelSource& source, const Signature& signature);

}  // namespace orrery::cuda
