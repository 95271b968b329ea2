#pragma once

#include <optional>
#include <vector>

namespace orrery::pulse {

/// A table's values without their rounding or noise, which a spline's derivatives would amplify.
struct Smoothed {
    std::vector<double> values;
    double noise = 0;  ///< The r.m.s. residual.

    /// Independent one-sigma perturbations of the values.
    std::vector<std::vector<double>> errors;
};

/// Fits the polynomial of lowest degree whose residual matches the noise in `y`. Returns nothing if the rows are few or
/// exact, or if no polynomial fits. `x` must be increasing.
std::optional<Smoothed> smoothed(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace orrery::pulse
