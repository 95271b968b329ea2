#include "models/filter/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/data/magnitude.hpp"
#include "models/estimation/data_columns.hpp"
#include "models/estimation/reading.hpp"

namespace orrery::filter {
namespace {

Scope names_in(const Setting& keys, const Parameters& parameters) {
    const bool has_times = keys["times"].given || (parameters.is_online && !keys["dt"].given);
    Scope names = estimation::names_with_time(
        parameters, has_times ? estimation::known(estimation::step_length) : keys["dt"].number());
    std::size_t slot = estimation::first_input;
    for (const Setting& input : keys["inputs"].items) {
        if (!is_identifier(input.name) || std::ranges::count(reserved_names(), input.name) > 0 ||
            !names.emplace(input.name, estimation::known(slot++)).second)
            input.refuse("`" + abridged(input.name) + "` is not a valid input name",
                         "Use ASCII letters, digits and _, and not a parameter, t, dt, pi, i or a function.");
    }
    return names;
}

Prior read_prior(const Setting& keys, const estimation::System& system, const Scope& parameters) {
    const Setting& mean = keys["mean"];
    if (!mean.given && !keys["velocity_std"].given)
        mean.refuse(
            "there is no prior",
            "Give initial.mean with its deviations, or initial.velocity_std to start from the first measurement.");
    for (const char* name :
         mean.given ? std::vector{"velocity_std", "acceleration_std", "turn_std"} : std::vector{"std", "covariance"}) {
        if (keys[name].given)
            keys[name].refuse(
                mean.given ? "this key applies only when starting from the first measurement, but `mean` is given"
                           : "this key needs initial.mean",
                "Give either `mean` with `std` or `covariance`, or `velocity_std` and, if the motion needs it, "
                "`acceleration_std` or `turn_std`.");
    }
    if (!mean.given) return {.starting_deviations = estimation::starting_deviations(keys, system)};

    const std::size_t n = system.motion.size();
    const auto numbers = mean.reals();
    const Shape& shape = mean.data()->shape;
    if (numbers.empty() || shape.size() > 2 || (numbers.size() != n && shape.back() != n && n > 1))
        mean.refuse("the data have the shape " + format_shape(shape),
                    fmt::format("Give {} values, or a row of them for each trajectory.", n));
    if (const auto bad = std::ranges::find_if_not(numbers, [](double number) { return std::isfinite(number); });
        bad != numbers.end())
        mean.refuse(fmt::format("row {}: a value is missing or not finite",
                                static_cast<std::size_t>(bad - numbers.begin()) / n + 1),
                    "Give finite numbers.");
    estimation::NoisyFunction noise{.components = system.motion.components};
    if (n > estimation::max_components / 4) {
        noise.noise = read_constant_root(keys, "covariance", parameters, noise);
    } else {
        estimation::read_noise(keys, "covariance", parameters, noise);
    }
    if (!noise.noise_is_valid.is(1)) noise.refuse_noise("");
    return {{mean.place, mean.data(), n, numbers.size() == n}, noise.noise};
}

double threshold_for(const Setting& keys, const estimation::NoisyFunction& motion) {
    if (keys["ess_threshold"].given) return keys["ess_threshold"].number();
    if (has_no_noise(motion)) return 0;  // Copies would stay identical, so resampling could only lose particles.
    return keys["method"].text() == "sir" ? 0.5 : 1;
}

std::size_t rows_of_prior(const Setting& keys, std::size_t states) {
    const Setting& mean = keys["initial"]["mean"];
    return mean.given ? std::max<std::size_t>(mean.reals().size() / states, 1) : 1;
}

void refuse_what_needs_all_data(const Setting& keys) {
    for (const char* name : {"simulate", "truth", "trajectory"}) {
        if (keys[name].given)
            keys[name].refuse("this key applies only to a whole run", "Remove it to go step by step.");
    }
    if (keys["smooth"].flag())
        keys["smooth"].refuse("the smoother needs all measurements at once", "Remove it to go step by step.");
}

template <class Enum>
Enum numbered(const Setting& key, std::initializer_list<std::string_view> choices) {
    return static_cast<Enum>(std::ranges::find(choices, key.text()) - choices.begin());
}

}  // namespace

double Prior::width() const {
    double widest = 0;
    for (const batch::Reals& row : root) widest = std::max(widest, std::sqrt(estimation::dot(row, row)->value));
    for (const Real& deviation : starting_deviations) widest = std::max(widest, deviation->value);
    return widest;
}

bool Prior::is_singular() const {
    return estimation::NoisyFunction{.noise = root}.noise_is_definite().is(0);
}

Revision Revision::from_numbers(const std::vector<double>& numbers) {
    return numbers.size() == 2 ? Revision{static_cast<std::size_t>(numbers[0]), numbers[1] != 0} : Revision();
}

std::vector<double> Revision::numbers() const {
    if (particles == 0 && !uses_square_root) return {};
    return {static_cast<double>(particles), uses_square_root ? 1.0 : 0.0};
}

Setup::Setup(Setting given, const Parameters& parameters, Revision given_revision, bool needs_graphs)
    : keys(std::move(given)),
      revision(given_revision),
      names(names_in(keys, parameters)),
      is_online(parameters.is_online),
      has_graphs(needs_graphs || !is_large_and_linear(keys, names)),
      system(has_graphs ? estimation::System(keys, names) : components_of_linear(keys, names)),
      method(keys, states()),
      data(is_online ? TrajectoryData(keys, rows_of_prior(keys, states()))
                     : TrajectoryData(keys, states(), system.sensor.size())),
      prior(read_prior(keys["initial"], system, parameters.values)),
      store(is_online ? Store::full : numbered<Store>(keys["store"], {"summary", "std", "full"})),
      is_in_rows(keys["layout"].text() == "rows"),
      smooths(keys["smooth"].flag()),
      simulates(keys["simulate"].given),
      gate_probability(keys["gate_probability"].number()),
      detection_probability(keys["simulate"]["detection_probability"].number()),
      resampling(numbered<Resampling>(keys["resampling"], {"systematic", "stratified", "multinomial", "residual"})),
      ess_threshold(threshold_for(keys, system.motion)) {
    if (is_online) refuse_what_needs_all_data(keys);
    if (!has_graphs) large_system.emplace(keys, system, names);
    estimation::resolve_angle_units(system.sensor, keys, keys["measurements"], 0);
    if (keys["method"].text() == "sir" || keys["method"].text() == "bootstrap") {
        constexpr std::size_t at_first = 1000;
        particles = keys["particles"].given ? keys["particles"].count() : std::max(at_first, revision.particles);
        estimation::Sensor& sensor = system.sensor;
        sensor.noise_is_valid = sensor.noise_is_valid * sensor.noise_is_definite();
        sensor.noise_error = "the noise is not symmetric and positive definite, which a particle filter requires";
        sensor.noise_hint =
            "No particle can match an exact measurement. Give standard deviations above 0, or use ekf or ukf.";
        if (sensor.noise_is_valid.is(0)) sensor.refuse_noise("");
    }
    const Setting& likelihood = keys["sensor"]["log_likelihood"];
    if (likelihood.given && particles == 0)
        likelihood.refuse("only particle methods accept a likelihood", "Set method to bootstrap or sir, or give h.");
    if (likelihood.given && simulates)
        likelihood.refuse("measurements cannot be simulated from a likelihood",
                          "Give `measurements`, or h with its noise.");
    if (simulates && !prior.mean && !data.truth)
        keys["simulate"].refuse("there is no initial state from which to simulate the true paths",
                                "Give initial.mean, or `truth`.");
    if (simulates) std::ranges::fill(system.sensor.data_factors, 1.0);
}

bool Setup::has_missing_values() const {
    if (is_online || simulates) return is_online || detection_probability < 1;
    std::call_once(searched_for_missing_values_, [&] {
        has_missing_values_ =
            std::isnan(largest_magnitude({data.measurements.numbers(), data.measurements.data->size()}));
    });
    return has_missing_values_;
}

// The stored particles belong to the last step of all, and the dataset `cloud` has every step.
std::size_t Setup::steps_to_run(Range trajectories) const {
    const bool stores_particles = particles > 0 && (store == Store::full || trajectories.first == 0);
    return stores_particles ? data.steps : data.longest(trajectories);
}

bool Setup::has_exact_measurements() const {
    const std::scoped_lock lock(mutex_);
    return has_exact_measurements_ ? *has_exact_measurements_ : has_exact_measurements_.emplace(check_noise(*this));
}

bool Setup::suspects_degrees() const {
    return data.measurements &&
           system.sensor.has_angles_like_degrees({data.measurements.numbers(), data.measurements.data->size()}, 0);
}

bool has_no_noise(const estimation::NoisyFunction& motion) {
    return std::ranges::all_of(motion.noise, [](const batch::Reals& row) { return estimation::dot(row, row).is(0); });
}

std::vector<std::size_t> plane_among(const std::vector<Heading>& states) {
    auto position = estimation::position_among(states);
    if (position.size() >= 2) return position;
    return position.empty() && states.size() >= 2 ? std::vector<std::size_t>{0, 1} : std::vector<std::size_t>();
}

}  // namespace orrery::filter
