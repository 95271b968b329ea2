#pragma once

#include "models/pulse/grid/planner.hpp"

namespace orrery::pulse {

/// As `Problem::solve`.
bool drive(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink, const Checkpoint* resume);

}  // namespace orrery::pulse
