#pragma once

#include "models/estimation/belief.hpp"
#include "models/estimation/system.hpp"

namespace orrery::estimation {

/// How a belief is propagated through a function: by linearisation or by sigma points.
struct Method {
    /// Reads `method`, `alpha`, `beta` and `kappa`. Throws InputError.
    Method(const Setting& keys, std::size_t states);

    /// The amplification of rounding errors in f and h. Closely spaced sigma points act as a second difference.
    [[nodiscard]] double magnification(const System& system) const;

    bool linearises = true;
    double alpha = 1, beta = 0, kappa = 0;
};

/// The propagated mean, and a square root [A E √noise] of the covariance. The columns of A match those of the belief's
/// square root, and E holds the nonlinear terms.
struct Propagated {
    Reals mean;
    RealMatrix root;
};

/// The belief must be in square-root form.
Propagated propagate(const Belief& belief, const NoisyFunction& function, const Method& method);

}  // namespace orrery::estimation
