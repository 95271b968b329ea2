#pragma once

#include "compute/target.hpp"
#include "models/gross_pitaevskii/checks/grid_guard.hpp"
#include "models/sink.hpp"

namespace orrery::gp {

/// The live pictures, of the first trajectory: ψ, (C, grid), and the table `vortices` with 0 for the row.
constexpr const char *live_field = "live_field", *live_vortices = "live_vortices";

/// Runs the stages; see Problem::solve.
bool drive(const Setup& setup, const Target& target, GridGuard& guard, Sink& sink, const Checkpoint* resume);

}  // namespace orrery::gp
