#pragma once

#include "compute/grid/backend.hpp"

namespace orrery::cpu {

/// `layout` must outlive the backend and its fields.
std::unique_ptr<GridBackend> make_grid_backend(const GridLayout& layout);

}  // namespace orrery::cpu
