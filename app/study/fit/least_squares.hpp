#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

/// Bounded least squares, by MINPACK's Levenberg-Marquardt.
namespace orrery {

using Numbers = std::vector<double>;

struct Unknown {
    double start = 0, least = -HUGE_VAL, most = HUGE_VAL;
    double size = 1;  ///< Its order of magnitude, should it pass through 0.
};

struct LeastSquares {
    std::vector<Unknown> unknowns;
    double relative_step = 1e-4;  ///< The least of central differences.
    double tolerance = 1e-10;     ///< Of the cost and of the unknowns, relative.
    int most_steps = 200;

    /// A fall of the cost that means nothing, as the model is no more accurate than that.
    double negligible = 0;

    /// For each of several guesses, which may be worked on at once. Empty for one at which there are none.
    std::function<std::vector<Numbers>(const std::vector<Numbers>& guesses)> residuals;

    /// The start, and then each guess that lowers the sum of squares.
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

    /// If it has not converged because the way down leads to guesses without residuals: one of those.
    Numbers obstacle;
};

/// Goes downhill from the start, and gives only the values and their cost. Throws RunError if the start has no
/// residuals, and whatever the callbacks throw.
Minimum descend(const LeastSquares& problem);

/// The same, and then makes sure that it has come to the bottom, and finds the covariance there.
Minimum minimise(LeastSquares problem);

}  // namespace orrery
