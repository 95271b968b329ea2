#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compute/target.hpp"

namespace orrery {

/// A small use of one primitive, whose numbers must be the same on every backend.
struct Exercise {
    std::string name;
    std::function<std::vector<double>(const Target&)> run;
    std::string vendor_library;  ///< That can do a part of it.
};

std::vector<Exercise> grid_exercises();

}  // namespace orrery
