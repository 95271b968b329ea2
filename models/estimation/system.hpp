#pragma once

#include "models/estimation/algebra.hpp"
#include "models/settings/setting.hpp"
#include "models/sink.hpp"

namespace orrery::estimation {

/// The slots of the `Op::uniform` leaves: the values of a step that do not depend on the state. The user's inputs
/// follow.
enum StepInput : std::uint8_t { step_time, step_length, step_exists, step_is_followed, first_input };

inline Real known(std::size_t slot) {
    return leaf(Op::uniform, static_cast<int>(slot));
}

/// The graph of a step grows with the cube of this.
constexpr std::size_t max_components = 48;

/// A linear filter needs no graph.
constexpr std::size_t max_linear_components = 1000;

/// The graph leaves that stand for the state and the measurement.
Reals state_variables(std::size_t count);
Reals measured_variables(std::size_t count);

/// Substitutes these values for those leaves.
Reals evaluated(const Reals& formulas, const Reals& state, const Reals& measured = {});

/// True if the formulas are linear in the state.
bool is_linear(std::span<const Real> formulas);

/// A function of the state with additive Gaussian noise: f or h.
struct NoisyFunction {
    std::vector<Heading> components;
    std::vector<bool> wraps;
    Reals value;
    RealMatrix jacobian;
    RealMatrix noise;  ///< A square root of Q or R.

    /// 1 where the user's Q or R is a valid covariance. It may depend on the step's time and inputs.
    Real noise_is_valid = 1;
    Place noise_place;
    std::string noise_error, noise_hint;

    bool is_built_in = false;

    [[nodiscard]] std::size_t size() const { return components.size(); }
    [[nodiscard]] bool is_linear() const { return estimation::is_linear(value); }
    [[nodiscard]] Reals at(const Reals& state) const { return evaluated(value, state); }
    [[nodiscard]] RealMatrix jacobian_at(const Reals& state) const;

    /// 1 where the noise covariance is positive definite.
    [[nodiscard]] Real noise_is_definite() const;

    /// These wrap the components that are angles.
    [[nodiscard]] Reals wrap(Reals values) const;
    [[nodiscard]] Reals difference(const Reals& a, const Reals& b) const;
    [[nodiscard]] Reals sum(const Reals& a, const Reals& b) const;

    /// The value plus a noise sample, made from the `batch::normals` that start at `first_draw`.
    [[nodiscard]] Reals drawn_at(const Reals& state, std::size_t first_draw) const;

    [[noreturn]] void refuse_noise(const std::string& where) const;
};

struct Sensor : NoisyFunction {
    Reals data_factors;  ///< Convert the user's data to SI.

    /// Built-in sensors only: the states measured, the sensor's position, and those states as formulas of the
    /// measurement.
    std::vector<std::size_t> axes;
    Reals position, inverse;

    /// A function of the state and the measurement, in place of `value` and `noise`.
    std::optional<Real> log_likelihood;

    [[nodiscard]] Reals in_si(Reals data) const;

    /// True if angles without a stated unit clearly exceed 2π. `others` columns precede the measurement in each row.
    [[nodiscard]] bool has_angles_like_degrees(std::span<const double> rows, std::size_t others) const;
    bool has_angle_unit = false;  ///< Stated by `angle_unit` or by the data.
};

/// The violation for `Sensor::has_angles_like_degrees`. `evidence` is appended to the cause.
Violation angles_in_degrees(const std::string& evidence = "");

/// A motion model and a sensor model. The constructor throws InputError.
struct System {
    /// `names` has the parameters, t, dt and the inputs.
    System(const Setting& keys, const Scope& names);
    System(NoisyFunction given_motion, Sensor given_sensor)
        : motion(std::move(given_motion)), sensor(std::move(given_sensor)) {}

    NoisyFunction motion;
    Sensor sensor;
};

/// The indices of the states x, y and z, where they exist.
std::vector<std::size_t> position_among(const std::vector<Heading>& states);

/// Names and units only. They define the data columns before any model is built.
std::vector<Heading> states_of(const Setting& motion, const Scope& names);
std::vector<Heading> measured_by(const Setting& sensor, const std::vector<Heading>& states, const Scope& names);

NoisyFunction read_motion(const Setting& keys, const Scope& names);
Sensor read_sensor(const Setting& keys, const NoisyFunction& motion, const Scope& names);

/// For initialising from a measurement: the standard deviation of each unmeasured state, from `[setup.initial]`.
Reals starting_deviations(const Setting& initial, const System& system);

}  // namespace orrery::estimation
