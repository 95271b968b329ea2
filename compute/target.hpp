#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "compute/base/precision.hpp"

namespace orrery {

class Stream;

/// Where and how a solver computes.
struct Target {
    Stream* stream = nullptr;  ///< Only if `is_gpu()`.
    Precision precision = Precision::float64;
    std::uint64_t seed = 1;
    std::size_t workgroup = 0;         ///< Threads per GPU workgroup (CUDA block); 0 for the tuned size.
    std::size_t memory_bytes = 0;      ///< The GPU memory that the solver may use.
    bool uses_vendor_library = false;  ///< The one that the problem's `Demand` names.

    /// For `Team`: returns up to `most` other GPUs that may share the work, the same ones each time. May be empty.
    std::function<std::vector<Target>(std::size_t most)> helpers;

    [[nodiscard]] bool is_cpu() const { return stream == nullptr; }
    [[nodiscard]] bool is_gpu() const { return !is_cpu(); }
};

}  // namespace orrery
