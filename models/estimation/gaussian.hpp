#pragma once

#include "compute/base/precision.hpp"
#include "models/estimation/system.hpp"

namespace orrery::estimation {

/// How a belief is passed through a function.
struct Method {
    /// From `method`, `alpha`, `beta` and `kappa`. Throws InputError.
    Method(const Setting& keys, std::size_t states);

    bool linearises = true;
    double alpha = 1, beta = 0, kappa = 0;
};

/// What a belief carries of its covariance P.
enum class Form : std::uint8_t {
    root,        ///< The lower triangular L of P = L L'.
    covariance,  ///< P itself, which takes a fifth of the work and loses the digits of a wide prior.
};

/// The covariance, where it loses no more than half of float64's digits to a prior of this variance.
Form quickest_form(const Method& method, const Sensor& sensor, Precision precision, double widest_variance);

struct Belief {
    Reals mean;
    Table spread;
    Form form = Form::root;

    /// From the mean and the packed spread, which `cells` gives.
    static Belief from_cells(const Reals& cells, std::size_t states, Form form);
    static std::size_t cell_count(std::size_t states) { return states + triangle_size(states); }

    [[nodiscard]] Reals cells() const;
    [[nodiscard]] Belief in(Form wanted) const;
    [[nodiscard]] Reals deviations() const;
    [[nodiscard]] Real correlation(std::size_t i, std::size_t j) const;

    /// 1 or 0.
    [[nodiscard]] Real is_finite() const;
};

Belief select(const Real& condition, const Belief& unless_zero, const Belief& if_zero);

/// Of a measurement, before it is made.
struct Expectation {
    Reals value;
    Table root;    ///< U, of S = U U'.
    Table weight;  ///< W: the gain is W U⁻¹.
    Table spread;  ///< Of the belief after the update.
};

struct Update {
    Belief belief;
    Reals innovation;  ///< 0 where nothing was measured.
    Real nis, log_likelihood;
};

/// The Kalman filter and its extended, unscented and cubature forms. `present` has 1 or 0 for each component.
class Gaussian {
public:
    Gaussian(const System& system, const Method& method) : system_(system), method_(method) {}

    [[nodiscard]] Belief predicted(const Belief& belief) const;
    [[nodiscard]] Expectation expected(const Belief& belief, const Reals& present) const;
    [[nodiscard]] Update updated(const Belief& belief, const Reals& measured, const Reals& present) const;

    /// Rauch, Tung and Striebel's step back from the smoothed belief of the next step. Both carry roots.
    [[nodiscard]] Belief smoothed(const Belief& filtered, const Belief& next) const;

private:
    /// The mean of a mapping's value, and [A E √noise].
    struct Passage {
        Reals mean;
        Table spread;
    };

    [[nodiscard]] Passage passed(const Mapping& mapping, const Belief& belief) const;
    [[nodiscard]] Passage unscented(const Mapping& mapping, const Belief& belief) const;
    [[nodiscard]] Expectation jointly(const Mapping& mapping, const Belief& belief, const Reals& present) const;

    const System& system_;
    Method method_;
};

/// The belief that one measurement gives. `deviations` are those of `starting_deviations`.
Belief started_from(const Reals& measured, const Sensor& sensor, const Reals& deviations);

/// The value that so many squared normal draws add up to with at most that probability; infinite for 1.
double chi_square_quantile(double probability, double degrees);

}  // namespace orrery::estimation
