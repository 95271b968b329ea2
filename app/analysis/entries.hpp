#pragma once

#include "app/analysis/expression.hpp"

namespace orrery::analysis {

/// The functions that read only one or two entries along an axis.

/// The entry at the start or the end of an axis.
Operand end_of(const Operand& operand, std::size_t dimension, bool is_last);

/// Linear, at the coordinate `number`. Where a coordinate repeats, as z does at a lens, the last counts.
Operand interpolated(const Operand& operand, const Axis& axis, const Operand& number);

}  // namespace orrery::analysis
