#pragma once

#include "app/study/fit/least_squares.hpp"

namespace orrery {

double sum_of_squares(const Numbers& values);

/// The Jacobian of a problem's residuals, by central differences. A model with an adaptive step is smooth only to its
/// tolerance, so a difference is widened until its two halves agree.
class Differences {
public:
    /// It refers to the problem.
    explicit Differences(const LeastSquares& problem);

    /// Column by column. At a bound, or beside a guess without residuals, the difference is one-sided.
    Numbers slopes_at(const Numbers& centre);

    /// What counts as a large change of unknown `k` from that value.
    [[nodiscard]] double reach(std::size_t k, double value) const;

    /// That of its last difference.
    [[nodiscard]] double step(std::size_t k, double value) const { return shares_[k] * reach(k, value); }

private:
    /// The two values beside `value` between which the difference is taken.
    [[nodiscard]] std::pair<double, double> beside(std::size_t k, double value, double share) const;

    const LeastSquares& problem_;
    Numbers shares_;  ///< Each step, as a share of the reach.
};

}  // namespace orrery
