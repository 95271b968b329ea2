#pragma once

#include "models/filter/steps.hpp"

/// Checks whether a step loses too much precision. Each function gives 0 if not, and a positive number if so.
namespace orrery::filter {

/// Checks the states.
Real precision_loss(const Steps& steps, const estimation::Belief& belief);

/// Checks the innovation, from `Update::deviations`. Adds the state of the check to `routine`.
Real precision_loss(const Steps& steps, const Reals& deviations, bool is_first, batch::Routine& routine);

}  // namespace orrery::filter
