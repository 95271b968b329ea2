#pragma once

#include "app/study/fit/comparison.hpp"

namespace orrery {

/// Goodness of fit, judged from the residuals.
struct FitQuality {
    FitQuality(const Comparison& comparison, const Numbers& residuals, std::size_t unknowns);

    double reduced_chi2;  ///< NaN if there are no degrees of freedom.

    /// `sigma` is given, and the chance of so large a chi-square is below 1 %.
    bool contradicts_sigma;

    /// The variance of a residual: 1 if it is consistent with `sigma`, and otherwise estimated from the scatter.
    double variance;

    /// No other values could fit significantly better.
    bool is_final;

    /// The model misses much of the target, and noise does not explain it.
    bool is_poor;
};

/// The cost of a model that is off by a thousandth of the target, which a run's numerical error can cause.
double negligible_cost(const Comparison& comparison);

}  // namespace orrery
