#pragma once

#include "compute/base/precision.hpp"
#include "models/estimation/propagation.hpp"

namespace orrery::estimation {

/// The largest ratio of a value to its standard deviation at which rounding stays below 5 % of that deviation.
double largest_resolved(Precision precision, double magnification = 1);

/// The violation for a filter that loses too much precision. `cause` says where.
Violation precision_violation(const std::string& cause, Precision precision, double magnification);

}  // namespace orrery::estimation
