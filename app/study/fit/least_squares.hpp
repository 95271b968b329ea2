#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

/// Bounded least squares, with MINPACK's Levenberg-Marquardt method.
namespace orrery {

using Numbers = std::vector<double>;

struct Unknown {
    double start = 0, least = -HUGE_VAL, most = HUGE_VAL;
    double size = 1;  ///< A typical magnitude, used when the value is near 0.
};

struct LeastSquares {
    std::vector<Unknown> unknowns;
    double relative_step = 1e-4;  ///< The smallest step of the central differences.
    double tolerance = 1e-10;     ///< Relative, for both the cost and the unknowns.
    int max_steps = 200;

    /// A decrease in cost below this is insignificant, given the model's accuracy.
    double negligible = 0;

    /// The residuals of several guesses, which may be evaluated in parallel. Empty for a guess at which the model
    /// fails.
    std::function<std::vector<Numbers>(const std::vector<Numbers>& guesses)> residuals;

    /// Called for the start, and then for each guess that lowers the sum of squares.
    std::function<void(const Numbers& guess, double cost)> improved;
};

struct Minimum {
    Numbers values;
    double cost = 0;
    std::size_t residuals = 0;

    /// The inverse of JᵀJ. Unknowns that the residuals do not determine have an infinite variance.
    Numbers covariance;
    bool has_converged = false;
    std::string reason;

    /// If failing guesses block the descent: one of them.
    Numbers obstacle;
};

/// Descends from the start, and returns only the values and their cost. Throws RunError if the model fails at the
/// start, and whatever the callbacks throw.
Minimum descend(const LeastSquares& problem);

/// Descends, verifies that the result is a minimum, and computes the covariance there.
Minimum minimise(LeastSquares problem);

}  // namespace orrery
