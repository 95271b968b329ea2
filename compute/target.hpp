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
    Stream* stream = nullptr;  ///< Null: the CPU.
    Precision precision = Precision::float64;
    std::uint64_t seed = 1;
    std::size_t workgroup = 0;         ///< Threads in a device's block; 0: the tuned size.
    std::size_t memory_bytes = 0;      ///< Of a device, that the solver may fill.
    bool is_automatic = false;         ///< The solver may do a part, or all that is left, on the CPU.
    bool uses_vendor_library = false;  ///< The one that the problem's `Demand` names.
    std::string why_cpu;               ///< If there is no stream although the user did not ask for the CPU.

    /// Gives at most so many other devices that may share the work, the same ones each time. May be empty.
    std::function<std::vector<Target>(std::size_t most)> helpers;
};

}  // namespace orrery
