#pragma once

#include <string>

#include "compute/device/kernel.hpp"

namespace orrery::vulkan {

/// Workgroups are numbered in rows of this length, the smallest limit per axis that Vulkan guarantees.
constexpr std::uint32_t groups_per_row = 65535;

/// A device's floating-point capabilities.
struct FloatSupport {
    bool float64 = false;
    bool divides_exactly = false;  ///< Vulkan allows 2.5 units in the last place, and as much for square roots.

    /// The widths in bits for which a shader may ask that infinities and NaN survive, and for rounding to nearest.
    std::vector<unsigned> preserves_special_values, rounds_to_nearest;
};

/// The whole compute shader for a kernel. `subgroup` is as in `DeviceLimits`.
std::string to_glsl(const KernelSource& source, const Signature& signature, const FloatSupport& floats,
                    std::size_t subgroup);

/// SPIR-V words, as bytes.
std::string to_spirv(const std::string& glsl, const FloatSupport& floats);

/// Throws CompilerError if a user's shader could reach memory other than through the given number of descriptors.
void require_only_given_buffers(std::span<const std::uint32_t> spirv, std::size_t buffers);

std::string glslang_version();

}  // namespace orrery::vulkan
