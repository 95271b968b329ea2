#pragma once

#include "models/step_functions/functions/collection.hpp"

namespace orrery::step_functions {

/// Pointwise statistics of a group of functions.
struct Statistics {
    std::vector<double> mean, deviation, least, greatest;
    double last_time = NAN;  ///< The group's last breakpoint.
};

/// `members` must not be empty. `times` may be in any order.
Statistics statistics_of(const Collection& functions, std::span<const std::size_t> members,
                         std::span<const double> times);

}  // namespace orrery::step_functions
