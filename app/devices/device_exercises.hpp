#pragma once

#include "compute/grid/exercises.hpp"

namespace orrery {

/// Each compares a feature of the drivers, and the plain way of doing without it, with the CPU.
std::vector<Exercise> device_exercises();

}  // namespace orrery
