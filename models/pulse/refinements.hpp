#pragma once

#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// Implements `Problem::refinements` for a run on this grid.
std::vector<Refinement> refinements_of(const Setup& setup, const TimeGrid& grid);

}  // namespace orrery::pulse
