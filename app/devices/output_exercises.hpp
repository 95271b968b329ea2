#pragma once

#include "compute/grid/exercises.hpp"

namespace orrery {

/// The ways in which frames and live pictures leave a GPU. Only large problems take them.
std::vector<Exercise> output_exercises();

}  // namespace orrery
