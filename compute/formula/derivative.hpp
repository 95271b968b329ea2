#pragma once

#include "compute/formula/graph.hpp"

namespace orrery {

/// The derivative of each of `values` by the leaf `variable`. `select`, `min` and `max` follow the branch that is
/// taken, `abs` gives the sign, and `floor` and comparisons give 0.
std::vector<Real> derivatives(std::span<const Real> values, const Real& variable);

}  // namespace orrery
