#pragma once

#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// In float32 the error estimate drowns in rounding below this.
constexpr double least_single_tolerance = 1e-7;

/// A part of an element that steps cross without a stop: up to the next row, or the next wall between domains.
struct Stretch {
    double from, to, sign;
};

/// That which begins at `from`, on the way to the row at `to`.
Stretch stretch_from(const Optic& optic, double from, double to);

Rule rule_for(const Medium& medium, const Stretch& stretch, Precision precision);

}  // namespace orrery::pulse
