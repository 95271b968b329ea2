#pragma once

#include "compute/target.hpp"
#include "models/gross_pitaevskii/setup.hpp"
#include "models/sink.hpp"

namespace orrery::gp {

/// The name of the live picture: ψ of the first trajectory, (C, grid).
constexpr const char* live_field = "live_field";

/// Runs the stages; see Problem::solve.
bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume);

}  // namespace orrery::gp
