#pragma once

#include "app/study/fit/comparison.hpp"

namespace orrery {

/// What a fit's residuals say of it.
struct Goodness {
    Goodness(const Comparison& comparison, const Numbers& residuals, std::size_t unknowns);

    double reduced_chi2;  ///< NaN without a degree of freedom.

    /// There is a `sigma`, and less than one fit in a hundred would be so far from it by chance.
    bool contradicts_sigma;

    /// Of a residual: 1 if `sigma` holds, or else what the scatter about the model says.
    double variance;

    /// No other values could fit notably better.
    bool is_final;

    /// The model misses much of the target, and not for its noise.
    bool is_poor;
};

/// The cost of a model that is off by a thousandth of the target, as a run's own error may make it.
double negligible_cost(const Comparison& comparison);

}  // namespace orrery
