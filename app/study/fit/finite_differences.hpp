#pragma once

#include "app/study/fit/least_squares.hpp"

namespace orrery {

double sum_of_squares(const Numbers& values);

/// The Jacobian of a problem's residuals, by central differences. A model with adaptive steps is smooth only to its
/// tolerance, so each difference is widened until its two halves agree.
class FiniteDifferences {
public:
    /// Keeps a reference to the problem.
    explicit FiniteDifferences(const LeastSquares& problem);

    /// The Jacobian, column by column. The difference is one-sided at a bound, or beside a point where the model fails.
    Numbers jacobian_at(const Numbers& centre);

    /// The size of a large change in unknown `k` at this value.
    [[nodiscard]] double scale_of(std::size_t k, double value) const;

    /// The step of the last difference for unknown `k`.
    [[nodiscard]] double step(std::size_t k, double value) const { return relative_steps_[k] * scale_of(k, value); }

private:
    /// The two points, besides `value`, at which the difference is evaluated.
    [[nodiscard]] std::pair<double, double> beside(std::size_t k, double value, double share) const;

    const LeastSquares& problem_;
    Numbers relative_steps_;  ///< Each step, as a fraction of `scale_of`.
};

}  // namespace orrery
