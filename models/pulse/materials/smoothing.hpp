#pragma once

#include <optional>
#include <vector>

namespace orrery::pulse {

/// A table's values without their rounding or noise, which a spline's derivatives would magnify.
struct Smoothed {
    std::vector<double> values;
    double noise = 0;  ///< The r.m.s. of what was taken off.

    /// Each is how the values may be off by one standard deviation, independently of the others.
    std::vector<std::vector<double>> errors;
};

/// The polynomial of the lowest degree that is as close to `y` as that is to the truth. Nothing if the rows are few or
/// exact, or if there is no such polynomial. `x` rises.
std::optional<Smoothed> smoothed(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace orrery::pulse
