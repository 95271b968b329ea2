#include "models/estimation/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/formula/derivative.hpp"

namespace orrery::estimation {
namespace {

// No routine uses these port numbers.
constexpr std::size_t state_port = 100, measured_port = 101;

/// True if a formula takes the sine or cosine of a heading, as in v cos(atan2(vy, vx)).
bool has_polar_form(const Reals& formulas) {
    const auto is_bearing = [](const Real& node) {
        return node->op == Op::atan2 && (node->arguments[1]->dependence & on_state) != 0;
    };
    return std::ranges::any_of(in_order(formulas), [&](const Real& node) {
        return (node->op == Op::sin || node->op == Op::cos) &&
               std::ranges::any_of(in_order(node->arguments), is_bearing);
    });
}

void differentiate(NoisyFunction& function, std::size_t states) {
    if (function.value.empty()) return;
    RealMatrix columns;
    for (const Real& variable : state_variables(states)) columns.push_back(derivatives(function.value, variable));
    if (has_polar_form(function.value)) {
        // At zero velocity the derivative is 0 · ∞, so it is evaluated slightly off zero. The square of the offset is
        // still a normal float32.
        Reals aside = state_variables(states);
        for (Real& variable : aside) variable = select(variable, variable, 1e-15);
        for (Reals& column : columns) column = evaluated(column, aside);
    }
    function.jacobian = transposed(columns);
}

}  // namespace

Reals state_variables(std::size_t count) {
    return batch::cells(state_port, {0, count});
}

Reals measured_variables(std::size_t count) {
    return batch::cells(measured_port, {0, count});
}

Reals evaluated(const Reals& formulas, const Reals& state, const Reals& measured) {
    return substitute(formulas, [&](const Real& node) -> std::optional<Real> {
        if ((node->dependence & on_state) == 0) return node;
        if (node->op != Op::input) return std::nullopt;
        return (batch::port_of(node->slot) == state_port ? state : measured).at(batch::column_of(node->slot));
    });
}

bool is_linear(std::span<const Real> formulas) {
    // A comparison or a floor has derivative 0 but is not linear, so the operations are checked directly.
    const auto is_straight = [](const Real& node) {
        const auto varies = [](const Real& argument) { return (argument->dependence & on_state) != 0; };
        const Op op = node->op;
        return !varies(node) || op == Op::input || op == Op::add || op == Op::subtract || op == Op::negate ||
               (op == Op::multiply && !std::ranges::all_of(node->arguments, varies)) ||
               (op == Op::divide && !varies(node->arguments[1]));
    };
    return std::ranges::all_of(in_order(formulas), is_straight);
}

RealMatrix NoisyFunction::jacobian_at(const Reals& state) const {
    Reals entries;
    for (const Reals& row : jacobian) entries.insert(entries.end(), row.begin(), row.end());
    entries = evaluated(entries, state);
    RealMatrix rows;
    for (std::size_t k = 0; k < size(); ++k)
        rows.emplace_back(entries.data() + k * state.size(), entries.data() + (k + 1) * state.size());
    return rows;
}

Real NoisyFunction::noise_is_definite() const {
    Real all = 1;
    for (std::size_t k = 0; k < noise.size(); ++k) all = all * less(0, noise[k][k]);
    return all;
}

Reals NoisyFunction::wrap(Reals values) const {
    for (std::size_t k = 0; k < size(); ++k) {
        if (wraps[k]) values[k] = wrapped(values[k]);
    }
    return values;
}

Reals NoisyFunction::difference(const Reals& a, const Reals& b) const {
    Reals result;
    std::ranges::transform(a, b, std::back_inserter(result), std::minus());
    return wrap(result);
}

Reals NoisyFunction::sum(const Reals& a, const Reals& b) const {
    Reals result;
    std::ranges::transform(a, b, std::back_inserter(result), std::plus());
    return wrap(result);
}

Reals NoisyFunction::drawn_at(const Reals& state, std::size_t first_draw) const {
    return sum(at(state), multiply(noise, batch::normals(first_draw, noise[0].size())));
}

void NoisyFunction::refuse_noise(const std::string& where) const {
    throw InputError(where + noise_error, noise_hint, noise_place);
}

Reals Sensor::in_si(Reals data) const {
    std::ranges::transform(data, data_factors, data.begin(), std::multiplies());
    return data;
}

bool Sensor::has_angles_like_degrees(std::span<const double> rows, std::size_t others) const {
    for (std::size_t column = 0; column < size(); ++column) {
        if (!wraps[column] || has_angle_unit) continue;
        for (std::size_t at = others + column; at < rows.size(); at += others + size()) {
            if (std::abs(rows[at]) > 7) return true;
        }
    }
    return false;
}

Violation angles_in_degrees(const std::string& evidence) {
    return {Check::range,
            "setup.sensor.angle_unit",
            "measured angles exceed 7 radians, which suggests degrees" + evidence,
            R"(Set sensor.angle_unit = "deg", or "rad" if they are radians.)",
            {text_edit("setup.sensor.angle_unit", "deg")}};
}

System::System(const Setting& keys, const Scope& names)
    : motion(read_motion(keys["motion"], names)), sensor(read_sensor(keys["sensor"], motion, names)) {
    differentiate(motion, motion.size());
    differentiate(sensor, motion.size());
    for (const NoisyFunction* function : std::initializer_list<const NoisyFunction*>{&motion, &sensor}) {
        if (function->noise_is_valid.is(0)) function->refuse_noise("");
    }
    if (keys["method"].text() != "kf") return;
    for (const char* part : {"motion", "sensor"}) {
        const std::string& type = keys[part]["type"].text();
        if (type == "formula" || type == "coordinated-turn" || type.starts_with("range"))
            keys["method"].refuse(fmt::format("`kf` needs a linear model, and {}.type is {}", part, type),
                                  "Use ekf, ukf or ckf.");
    }
}

std::vector<std::size_t> position_among(const std::vector<Heading>& states) {
    std::vector<std::size_t> axes;
    for (const char* name : {"x", "y", "z"}) {
        const auto found = std::ranges::find(states, name, &Heading::name);
        if (found != states.end()) axes.push_back(static_cast<std::size_t>(found - states.begin()));
    }
    return axes;
}

Reals starting_deviations(const Setting& initial, const System& system) {
    if (!system.motion.is_built_in || !system.sensor.is_built_in)
        initial.refuse("only a built-in motion and sensor can start from the first measurement",
                       "Give initial.mean, and initial.std or initial.covariance.");
    if (const std::size_t dimensions = position_among(system.motion.components).size();
        system.sensor.axes.size() != dimensions)
        initial.refuse(fmt::format("the sensor measures {} axes, and motion.dimensions is {}",
                                   system.sensor.axes.size(), dimensions),
                       "A measurement must give the whole position. Change sensor.type or motion.dimensions.");
    Reals deviations(system.motion.size(), 0.0);
    for (const auto& [name, units] :
         {std::pair{"velocity_std", "m/s"}, {"acceleration_std", "m/s^2"}, {"turn_std", "rad/s"}}) {
        const Setting& key = initial[name];
        bool is_used = false;
        for (std::size_t k = 0; k < deviations.size(); ++k) {
            if (system.motion.components[k].units != units) continue;
            if (!key.given)
                key.refuse("this key is missing", fmt::format("Give the standard deviation of a new track's {}, in {}.",
                                                              system.motion.components[k].name, units));
            deviations[k] = key.number();
            is_used = true;
        }
        if (key.given && !is_used) key.refuse("this motion has no such state", "Remove the key.");
    }
    return deviations;
}

}  // namespace orrery::estimation
