#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "models/estimation/reading.hpp"

namespace orrery::estimation {
namespace {

/// Sets the range and angle model and its inverse, which gives a position relative to the sensor.
void set_polar_model(Sensor& sensor, const Reals& d, bool from_north) {
    const Reals z = measured_variables(d.size());
    const Real azimuth = from_north ? atan2(d[0], d[1]) : atan2(d[1], d[0]),
               ground = d.size() == 3 ? z[0] * cos(z[2]) : z[0];
    sensor.value = {sqrt(dot(d, d)), azimuth};
    sensor.inverse = {ground * cos(z[1]), ground * sin(z[1])};
    if (from_north) std::swap(sensor.inverse[0], sensor.inverse[1]);
    if (d.size() == 2) return;
    sensor.value.push_back(atan2(d[2], sqrt(d[0] * d[0] + d[1] * d[1])));
    sensor.inverse.push_back(z[0] * sin(z[2]));
}

/// The position states that a built-in sensor measures.
std::vector<std::size_t> measured_axes(const Setting& keys, const std::vector<Heading>& states) {
    const std::string& type = keys["type"].text();
    std::vector<std::size_t> axes = position_among(states);
    const std::size_t wanted = type == "position" ? 1 : (type == "range-bearing" ? 2 : 3);
    if (axes.size() < wanted || (wanted > 1 && states[axes[1]].name != "y"))
        keys["type"].refuse(fmt::format("a {} sensor needs states named {}", type,
                                        std::array{"x, y or z", "x and y", "x, y and z"}.at(wanted - 1)),
                            "Change the sensor's type, or the motion's `dimensions` or `state`.");
    if (wanted > 1) axes.resize(wanted);
    return axes;
}

std::vector<Heading> position_in(const std::vector<Heading>& states, const std::vector<std::size_t>& axes) {
    std::vector<Heading> position;
    for (const std::size_t axis : axes) position.push_back({states[axis].name, "m"});
    return position;
}

void add_built_in_model(Sensor& sensor, const Setting& keys, const NoisyFunction& motion, const Scope& names) {
    sensor.axes = measured_axes(keys, motion.components);
    sensor.position = keys["position"].given
                          ? read_list(keys["position"], position_in(motion.components, sensor.axes), names)
                          : Reals(sensor.size(), 0.0);
    const Reals state = state_variables(motion.size());
    Reals offset;
    for (const std::size_t axis : sensor.axes) offset.push_back(state[axis] - sensor.position[offset.size()]);
    sensor.value = offset;
    sensor.inverse = measured_variables(offset.size());
    if (keys["type"].text() != "position") set_polar_model(sensor, offset, keys["azimuth_from"].text() == "north");
    std::ranges::transform(sensor.inverse, sensor.position, sensor.inverse.begin(), std::plus());
}

/// H, h or log_likelihood.
const Setting& defining_key(const Setting& keys) {
    return keys["type"].text() == "linear" ? require_key(keys["H"], "the measurement is H x")
                                           : one_of(keys, "h", "log_likelihood");
}

std::vector<Heading> user_components(const Setting& keys, const std::vector<Heading>& states, const Scope& names) {
    const Setting& key = defining_key(keys);
    const bool is_likelihood = key.name == "log_likelihood";
    if (keys["names"].given)
        return read_names(keys["names"],
                          is_likelihood ? with_names(names, states, state_variables(states.size())) : Scope());
    std::size_t count = is_likelihood ? 1 : rows_of(key);
    for (std::size_t k = 1; is_likelihood && k <= max_components; ++k)
        count = key.uses(fmt::format("z{}", k)) ? k : count;
    return numbered_names(key, 'z', count);
}

void add_user_model(Sensor& sensor, const Setting& keys, const NoisyFunction& motion, const Scope& names) {
    const Setting& key = defining_key(keys);
    require_graph_size(key, sensor.size());
    const Reals state = state_variables(motion.size());
    const Scope with_state = with_names(names, motion.components, state);
    for (const Heading& component : motion.components) {
        if (names.contains(component.name) && key.name != "H")
            key.refuse("`" + component.name + "` is both a state and a parameter", "Name the states in motion.state.");
    }
    if (key.name == "log_likelihood") {
        sensor.log_likelihood =
            read_formula(key, with_names(with_state, sensor.components, measured_variables(sensor.size())));
    } else {
        sensor.value = key.name == "H" ? multiply(read_matrix(key, sensor.size(), state.size(), names), state)
                                       : read_list(key, sensor.components, with_state);
    }
}

}  // namespace

std::vector<Heading> measured_by(const Setting& sensor, const std::vector<Heading>& states, const Scope& names) {
    if (!is_built_in(sensor)) return with_angles(sensor["angles"], user_components(sensor, states, names));
    const std::vector<std::size_t> axes = measured_axes(sensor, states);
    if (sensor["type"].text() == "position") return position_in(states, axes);
    std::vector<Heading> polar{{"range", "m"}, {"azimuth", "rad"}, {"elevation", "rad"}};
    polar.resize(axes.size());
    return polar;
}

Sensor read_sensor(const Setting& keys, const NoisyFunction& motion, const Scope& names) {
    Sensor sensor{{.components = measured_by(keys, motion.components, names), .is_built_in = is_built_in(keys)}};
    sensor.wraps = angles_among(sensor.components);
    (sensor.is_built_in ? add_built_in_model : add_user_model)(sensor, keys, motion, names);
    if (!sensor.log_likelihood) read_noise(keys, "R", names, sensor);
    for (const char* name : {"R", "std"}) {
        if (sensor.log_likelihood && keys[name].given)
            keys[name].refuse("this key cannot be combined with `log_likelihood`", "Remove one of the two.");
    }
    const bool in_degrees = keys["angle_unit"].text() == "deg";
    for (const bool is_angle : sensor.wraps)
        sensor.data_factors.emplace_back(is_angle && in_degrees ? std::numbers::pi / 180 : 1);
    return sensor;
}

}  // namespace orrery::estimation
