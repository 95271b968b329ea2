#pragma once

#include "models/pulse/planner.hpp"

namespace orrery::pulse {

/// In float32 the error estimate drowns in rounding below this.
constexpr double least_single_tolerance = 1e-7;

/// As `Problem::solve`.
bool drive(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink, const Checkpoint* resume);

}  // namespace orrery::pulse
