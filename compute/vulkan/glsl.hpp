#pragma once

#include <string>

#include "compute/device/kernel.hpp"

namespace orrery::vulkan {

/// The whole compute shader for a kernel.
std::string to_glsl(const KernelSource& source, const Signature& signature, bool device_has_float64);

/// SPIR-V words, as bytes.
std::string to_spirv(const std::string& glsl);

/// Throws CompilerError if a user's shader could reach memory in another way than by so many descriptors.
void require_only_given_buffers(std::span<const std::uint32_t> spirv, std::size_t buffers);

std::string glslang_version();

}  // namespace orrery::vulkan
