#pragma once

#include "compute/formula/graph.hpp"

namespace orrery::pulse {

/// A narrow interval in which a formula may have a jump, a kink or a narrow peak.
struct Feature {
    double before, after;
};

/// Locates the features of functions of input leaf 0, in ascending order, each to 2⁻⁴⁰ of the range.
///
/// A feature of any width lies where a subexpression changes sign: `z - 30` in `z > 30` and in
/// `exp(-((z - 30)/0.01)^2)`. So it is found even if no sample falls on it. Returns none if there are so many that
/// plain sampling sees them.
std::vector<Feature> find_features(std::span<const Real> functions, double from, double to);

}  // namespace orrery::pulse
