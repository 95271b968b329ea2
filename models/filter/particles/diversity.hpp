#pragma once

#include "models/filter/steps.hpp"

namespace orrery::filter {

/// The reciprocal of the effective number of distinct particles. That number is at most the ESS, which counts copies as
/// distinct. Adds the state of the estimate to `routine`.
///
/// Resampling leaves as many distinct values of a state as there were effective particles. If later measurements narrow
/// that state, a proportional number of the values survives, until process noise separates the copies.
Real sampling_variance(const Steps& steps, const estimation::Belief& belief, const Real& ess, const Real& resamples,
                       batch::Routine& routine);

}  // namespace orrery::filter
