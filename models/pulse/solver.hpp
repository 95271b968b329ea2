#pragma once

#include <memory>

#include "models/pulse/grid/planner.hpp"
#include "models/solver.hpp"

namespace orrery::pulse {

/// It refers to its arguments.
std::unique_ptr<Solver> make_solver(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink);

}  // namespace orrery::pulse
