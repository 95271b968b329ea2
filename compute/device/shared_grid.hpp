#pragma once

#include "compute/grid/backend.hpp"
#include "compute/team.hpp"

namespace orrery {

/// Each member holds an even share of the trajectories for good, so that none moves between devices.
std::unique_ptr<GridBackend> make_shared_grid(const GridLayout& layout, Team team);

}  // namespace orrery
