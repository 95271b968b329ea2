#pragma once

#include "app/analysis/expression.hpp"

namespace orrery::analysis {

enum class Reduction : std::uint8_t { sum, mean, max, min, integral };

/// Removes these dimensions. All but an integral skip NaN. A maximum or a minimum needs real values.
Operand reduced(Reduction reduction, const Operand& operand, const std::vector<Axis>& axes);

/// What each point adds to an integral over these coordinates: its rectangle, or half of both its trapezoids. A point
/// whose coordinate is not finite adds nothing.
std::vector<double> weights_of(const std::vector<double>& coordinates, bool is_periodic);

}  // namespace orrery::analysis
