#pragma once

#include <span>

namespace orrery {

/// The largest absolute value, or NaN if any value is not finite. It runs at about the rate of the memory.
double largest_magnitude(std::span<const double> values);

}  // namespace orrery
