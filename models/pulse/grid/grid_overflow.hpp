#pragma once

#include <cstdint>
#include <string>

#include "models/pulse/physics/time_grid.hpp"

namespace orrery::pulse {

enum class Axis : std::uint8_t { time, frequency };

/// A run stops when this fraction of the energy is at an edge of the grid.
constexpr double edge_stop_fraction = 1e-4;

/// A planned grid grows at this fraction.
constexpr double edge_growth_fraction = 3e-6;

/// Energy that the time grid cannot hold.
struct GridOverflow {
    Axis axis = Axis::time;
    double size = 0;  ///< The fraction of the energy at the edge, or the equivalent in error.
    std::string cause;
    double growth = 2;  ///< The factor by which that axis should grow: a power of two, or 0 if unknown.
};

/// The smallest power of two that is at least `factor` and at least 2.
inline double doublings_for(double factor) {
    return factor > 2 ? power_of_two_from(factor) : 2;
}

}  // namespace orrery::pulse
