#include <array>
#include <cmath>

#include "models/estimation/reading.hpp"

namespace orrery::estimation {
namespace {

constexpr std::array<double, 4> factorial{1, 1, 2, 6};

Real power(const Real& base, std::size_t exponent) {
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

/// A square root of Q for one axis. `order` is the number of derivatives in the state, and p counts down from it.
RealMatrix axis_noise(const Real& strength, bool is_held, std::size_t order, const Real& dt) {
    RealMatrix unit = zeros(order + 1, order + 1), root;
    for (std::size_t i = 0; i <= order; ++i) {
        for (std::size_t j = 0; j <= order; ++j)
            unit[i][j] =
                1 / (static_cast<double>(2 * order - i - j + 1) * factorial.at(order - i) * factorial.at(order - j));
    }
    for (const Reals& row : cholesky(unit)) {
        const std::size_t p = order - root.size();
        Reals& entries = root.emplace_back();
        if (is_held) {
            entries = {strength / factorial.at(p + 1) * power(dt, p + 1)};
        } else {
            for (const Real& entry : row) entries.push_back(entry * sqrt(strength * dt) * power(dt, p));
        }
    }
    return root;
}

void append_block(RealMatrix& noise, const RealMatrix& block) {
    const std::size_t before = noise.empty() ? 0 : noise[0].size();
    noise = hstack(noise, zeros(noise.size(), block[0].size()));
    for (const Reals& row : hstack(zeros(block.size(), before), block)) noise.push_back(row);
}

/// Σ (−θ²)^k / (2k + first)!, which is sin θ / θ for `first` = 1 and (1 − cos θ) / θ² for 2.
Real turn_series(const Real& angle, int first) {
    Real sum;
    for (int k = 8; k >= 0; --k) sum = 1 / std::tgamma(2 * k + first + 1) - angle * angle * sum;
    return sum;
}

void turn(Reals& next, const Reals& state, const Real& dt) {
    const Real &x = state[0], &vx = state[1], &y = state[2], &vy = state[3], &omega = state.back();
    const Real angle = omega * dt, s = sin(angle), c = cos(angle), is_small = less(abs(angle), 0.5);
    const Real a = select(is_small, dt * turn_series(angle, 1), s / omega),
               b = select(is_small, dt * angle * turn_series(angle, 2), (1 - c) / omega);
    next[0] = x + a * vx - b * vy;
    next[1] = c * vx - s * vy;
    next[2] = y + b * vx + a * vy;
    next[3] = s * vx + c * vy;
}

/// The number of derivatives in the state of a built-in motion model.
std::size_t order_of(const Setting& keys) {
    return keys["type"].text() == "constant-acceleration" ? 2 : 1;
}

NoisyFunction built_in(const Setting& keys, const Scope& names) {
    const Real& dt = names.at("dt").value.re;
    const std::string& type = keys["type"].text();
    const std::size_t order = order_of(keys), dimensions = keys["dimensions"].count();
    const Reals state = state_variables((order + 1) * dimensions + 1);
    const Setting& noise = one_of(keys, "noise_density", "noise_std");
    const bool is_held = noise.name == "noise_std";
    const Real strength =
        read_formula(noise, names, is_held ? (order == 1 ? "m/s^2" : "m/s^3") : (order == 1 ? "m^2/s^3" : "m^2/s^5"));
    NoisyFunction motion{.components = states_of(keys, names),
                         .noise_is_valid = less_equal(0, strength) * batch::is_finite(strength),
                         .noise_place = noise.place,
                         .noise_error = "the noise is negative or not finite",
                         .noise_hint = "Give a value of at least 0.",
                         .is_built_in = true};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        for (std::size_t d = 0; d <= order; ++d) {
            Real next;
            for (std::size_t higher = 0; d + higher <= order; ++higher)
                next = next + power(dt, higher) / factorial.at(higher) * state[motion.value.size() + higher];
            motion.value.push_back(next);
        }
        append_block(motion.noise, axis_noise(strength, is_held, order, dt));
    }
    if (type == "coordinated-turn") {
        if (dimensions < 2) keys["dimensions"].refuse("a turn needs 2 or 3 dimensions", "Give 2 or 3.");
        const double density =
            require_key(keys["turn_noise_density"], "it says how fast the turn rate wanders").number();
        motion.value.push_back(state.back());
        turn(motion.value, state, dt);
        append_block(motion.noise, {{sqrt(density * dt)}});
    }
    motion.wraps.resize(motion.size());
    return motion;
}

}  // namespace

std::vector<Heading> states_of(const Setting& motion, const Scope& names) {
    if (motion["type"].text() == "linear" && !motion["state"].given) {
        const Setting& matrix = require_key(motion["F"], "the next state is F x");
        return with_angles(motion["angles"], numbered_names(matrix, 'x', rows_of(matrix)));
    }
    if (!is_built_in(motion))
        return with_angles(motion["angles"], read_names(require_key(motion["state"], "it names the states"), names));
    std::vector<Heading> states;
    for (std::size_t axis = 0; axis < motion["dimensions"].count(); ++axis) {
        for (std::size_t d = 0; d <= order_of(motion); ++d)
            states.push_back(
                {std::array{"", "v", "a"}.at(d) + std::string(1, "xyz"[axis]), std::array{"m", "m/s", "m/s^2"}.at(d)});
    }
    if (motion["type"].text() == "coordinated-turn") states.push_back({"omega", "rad/s"});
    return states;
}

NoisyFunction read_motion(const Setting& keys, const Scope& names) {
    if (is_built_in(keys)) return built_in(keys, names);

    NoisyFunction motion{.components = states_of(keys, names)};
    require_graph_size(keys[keys["state"].given ? "state" : "F"], motion.size());
    const Reals state = state_variables(motion.size());
    motion.wraps = angles_among(motion.components);
    motion.value =
        keys["type"].text() == "linear"
            ? multiply(read_matrix(require_key(keys["F"], "the next state is F x"), state.size(), state.size(), names),
                       state)
            : read_list(require_key(keys["f"], "it gives the next state"), motion.components,
                        with_names(names, motion.components, state));
    read_noise(keys, "Q", names, motion);
    return motion;
}

}  // namespace orrery::estimation
