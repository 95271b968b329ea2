#pragma once

#include "compute/base/precision.hpp"
#include "models/estimation/propagation.hpp"

namespace orrery::estimation {

/// Chooses the covariance form if a prior of this variance costs it at most half of float64's digits.
Form fastest_form(const Method& method, const Sensor& sensor, Precision precision, double widest_variance);

/// For a singular R: the scale used to tell a variance of 0 from rounding noise.
struct ExactScale {
    Precision precision;
    double magnitude;  ///< The size of the initial states, whose rounding error remains even if they later become 0.
};

/// The prediction of a measurement, with the terms of the update that do not depend on its value.
struct PredictedMeasurement {
    Reals value;
    RealMatrix root;        ///< U, where the innovation covariance is S = U U'.
    RealMatrix weight;      ///< W, where the Kalman gain is W U⁻¹.
    RealMatrix covariance;  ///< After the update, in the belief's form.

    /// 1 for each component that is present and not already known exactly. The others have 1 on the diagonal of U.
    Reals is_informative;
};

struct Update {
    Belief belief;
    Reals innovation;  ///< 0 where nothing was measured.

    /// Infinite, as is the belief, if an exact measurement contradicts a value that is known exactly.
    Real nis, log_likelihood;

    Reals deviations;  ///< Of each informative component, conditional on the earlier ones; otherwise 0.
    Real degrees;      ///< Degrees of freedom: the number of informative components.
};

/// The Kalman filter and its extended, unscented and cubature forms. `present` has 1 or 0 for each measured component.
/// If a `link` is passed, the belief must be in square-root form; the prediction starts the link and the update
/// completes it.
class GaussianFilter {
public:
    GaussianFilter(const System& system, const Method& method, std::optional<ExactScale> exact_scale)
        : system_(system), method_(method), exact_scale_(exact_scale) {}

    [[nodiscard]] Belief predicted(const Belief& belief, SmootherLink* link = nullptr) const;

    /// With a link, the rows of its gain follow the rows of the states in `weight` and `covariance`.
    [[nodiscard]] PredictedMeasurement predict_measurement(const Belief& belief, const Reals& present,
                                                           const SmootherLink* link = nullptr) const;

    [[nodiscard]] Update updated(const Belief& belief, const Reals& measured, const Reals& present,
                                 SmootherLink* link = nullptr) const;

    /// The smoothed belief, from the filtered belief and the backward pass's belief in its ξ.
    [[nodiscard]] Belief smoothed(const Belief& filtered, const Belief& draws) const;

private:
    /// The relative size of rounding noise in a standard deviation; 0 if R is positive definite.
    [[nodiscard]] double tolerance() const;

    /// The rounding noise in each row of `slopes` applied to states with these standard deviations.
    [[nodiscard]] Reals floors(const RealMatrix& slopes, const Reals& deviations) const;

    /// For each component, the largest innovation that still agrees with an exactly known value.
    [[nodiscard]] Reals agreement_tolerances(const Belief& belief, const Reals& measured) const;

    const System& system_;
    Method method_;
    std::optional<ExactScale> exact_scale_;
};

/// The belief initialised from one measurement. `deviations` come from `starting_deviations`.
Belief belief_from_measurement(const Reals& measured, const Sensor& sensor, const Reals& deviations);

/// The quantile of the chi-square distribution; infinite for probability 1.
double chi_square_quantile(double probability, double degrees);

}  // namespace orrery::estimation
