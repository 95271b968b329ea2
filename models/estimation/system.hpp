#pragma once

#include "models/estimation/algebra.hpp"
#include "models/settings/setting.hpp"
#include "models/sink.hpp"

namespace orrery::estimation {

/// The slots of the `Op::uniform` leaves: what is known of a step beforehand. The user's inputs follow.
enum Known : std::uint8_t { step_time, step_length, step_exists, step_is_followed, first_input };

inline Real known(std::size_t slot) {
    return leaf(Op::uniform, static_cast<int>(slot));
}

/// The graphs of a step grow with the cube of this.
constexpr std::size_t most_components = 48;

/// The leaves in which models are written.
Reals state_variables(std::size_t count);
Reals measured_variables(std::size_t count);

/// With these values for those leaves.
Reals evaluated(const Reals& formulas, const Reals& state, const Reals& measured = {});

/// In the state.
bool is_linear(std::span<const Real> formulas);

/// A function of the state with normal noise on it: f or h.
struct Mapping {
    std::vector<Heading> components;
    std::vector<bool> wraps;
    Reals value;
    Table jacobian;
    Table noise;  ///< A square root of Q or R.

    /// 1 where the user's Q or R is sound. It may depend on what is known of a step.
    Real noise_is_valid = 1;
    Place noise_place;
    std::string noise_fault, noise_mend;

    bool is_built_in = false;

    [[nodiscard]] std::size_t size() const { return components.size(); }
    [[nodiscard]] bool is_linear() const { return estimation::is_linear(value); }
    [[nodiscard]] Reals at(const Reals& state) const { return evaluated(value, state); }
    [[nodiscard]] Table jacobian_at(const Reals& state) const;

    /// 1 where no component is free of noise, given the others.
    [[nodiscard]] Real noise_is_definite() const;

    /// With the angles among them wrapped.
    [[nodiscard]] Reals wrap(Reals values) const;
    [[nodiscard]] Reals difference(const Reals& a, const Reals& b) const;
    [[nodiscard]] Reals sum(const Reals& a, const Reals& b) const;

    /// The value with a draw of the noise, for which it takes `batch::normals` from that one on.
    [[nodiscard]] Reals drawn_at(const Reals& state, std::size_t first_draw) const;

    [[noreturn]] void refuse_noise(const std::string& where) const;
};

struct Sensor : Mapping {
    Reals data_factors;  ///< From the user's data to SI.

    /// Of a built-in one: the states that it sees, where it is, and those states as formulas of the measurement.
    std::vector<std::size_t> axes;
    Reals position, inverse;

    /// Of the state and the measurement. It replaces `value` and `noise`.
    std::optional<Real> log_likelihood;

    [[nodiscard]] Reals in_si(Reals data) const;

    /// Whether angles whose unit is left open exceed a turn, in rows with so many other columns before the measurement.
    [[nodiscard]] bool has_angles_like_degrees(std::span<const double> rows, std::size_t others) const;
    bool has_angle_unit = false;  ///< From `angle_unit`, or from the data.
};

/// For data in which `Sensor::has_angles_like_degrees`. `evidence` continues the cause.
Violation angles_in_degrees(const std::string& evidence = "");

/// A motion and a sensor. Throws InputError.
struct System {
    /// `names` has the parameters, t, dt and the inputs.
    System(const Setting& keys, const Scope& names);

    Mapping motion;
    Sensor sensor;
};

/// Those of x, y and z that there are.
std::vector<std::size_t> position_among(const std::vector<Heading>& states);

/// The names and units alone, which tell the columns of data before any model is built.
std::vector<Heading> states_of(const Setting& motion, const Scope& names);
std::vector<Heading> measured_by(const Setting& sensor, const std::vector<Heading>& states, const Scope& names);

Mapping read_motion(const Setting& keys, const Scope& names);
Sensor read_sensor(const Setting& keys, const Mapping& motion, const Scope& names);

/// For starting from a measurement: the deviation of each state that the sensor does not see, from `[setup.initial]`.
Reals starting_deviations(const Setting& initial, const System& system);

}  // namespace orrery::estimation
