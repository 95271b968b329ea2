#include "models/estimation/keys.hpp"
#include <fmt/format.h>

namespace orrery::estimation {
namespace {

using enum Key::Type;

Key::Condition of(std::vector<std::string> types) {
    return {"type", std::move(types)};
}

Key formulas(const char* name, const char* label, Key::Form form, const char* help, Key::Condition only_when = {}) {
    return {.name = name,
            .label = label,
            .type = formula,
            .form = form,
            .help = help,
            .any_unit = true,
            .variables = "t dt",
            .or_data = form == Key::Form::matrix,
            .only_when = std::move(only_when)};
}

Key names(const char* name, const char* label, const char* help, const char* when_absent) {
    return {.name = name,
            .label = label,
            .type = text,
            .form = Key::Form::list,
            .help = help,
            .when_absent = when_absent,
            .only_when = of({"linear", "formula"})};
}

}  // namespace

// clang-format off
Key motion_key(Types types) {
    const std::vector<std::string> built_in{"constant-velocity", "constant-acceleration", "coordinated-turn"};
    std::vector<Key> keys{
        {.name = "type", .label = "Type", .type = choice, .help = "The motion model.", .required = true, .choices = built_in},
        {.name = "dimensions", .label = "Dimensions", .type = integer, .help = "The number of spatial axes.", .fallback = {2L}, .least = 1, .most = 3, .only_when = of(built_in)},
        {.name = "noise_density", .label = "Noise density", .type = formula, .help = "Spectral density of white acceleration in m²/s³, or for constant acceleration of white jerk in m²/s⁵.",
         .when_absent = "this or `noise_std`", .any_unit = true, .variables = "t dt", .only_when = of(built_in)},
        {.name = "noise_std", .label = "Noise σ", .type = formula, .help = "Standard deviation of an acceleration in m/s², or of a jerk in m/s³, that is constant over each step.", .advanced = true,
         .any_unit = true, .variables = "t dt", .only_when = of(built_in)},
        {.name = "turn_noise_density", .label = "Turn noise", .help = "Growth of the variance of the turn rate per second.", .unit = "rad^2/s^3", .least = 0,
         .only_when = of({"coordinated-turn"})}};
    if (types == Types::all) {
        keys[0].choices.insert(keys[0].choices.end(), {"linear", "formula"});
        keys.insert(keys.end(), {
            names("state", "States", "The names of the states.", "x1, x2, … for a linear model"),
            names("angles", "Angles", "The states that are angles, which wrap at ±π.", "none"),
            formulas("F", "F", Key::Form::matrix, "The state transition matrix: the next state is F x.", of({"linear"})),
            formulas("f", "f", Key::Form::list, "The next value of each state, as a formula of the states and the inputs.", of({"formula"})),
            formulas("Q", "Q", Key::Form::matrix, "The process noise covariance of one step, such as \"q*dt\". It may be singular.", of({"linear", "formula"})),
            formulas("std", "Deviations", Key::Form::one_or_list, "Standard deviations of the process noise, in place of Q: one for all states, or one per state.", of({"linear", "formula"}))});
    }
    return {.name = "motion", .label = "Motion", .type = table, .help = "The motion model.", .group = "Motion", .required = true, .members = keys};
}

Key sensor_key(Types types) {
    const std::vector<std::string> built_in{"position", "range-bearing", "range-azimuth-elevation"};
    std::vector<Key> keys{
        {.name = "type", .label = "Type", .type = choice, .help = "What the sensor measures.", .required = true, .choices = built_in},
        formulas("position", "Position", Key::Form::list, "The sensor's position in m, one value per axis.", of(built_in)),
        {.name = "azimuth_from", .label = "Azimuth from", .type = choice, .help = "`x`: anticlockwise from x. `north`: clockwise from north (+y).", .fallback = {"x"},
         .choices = {"x", "north"}, .only_when = of({"range-bearing", "range-azimuth-elevation"})},
        formulas("std", "Deviations", Key::Form::one_or_list, "Standard deviations of the measurement noise: one for all components, or one each. SI unless a unit is written; an angle needs a unit if the data are in degrees."),
        formulas("R", "R", Key::Form::matrix, "The measurement noise covariance, in place of `std`. It may be singular."),
        {.name = "angle_unit", .label = "Data angles in", .type = choice, .help = "The unit of measured angles whose column has no unit. Results are in radians.", .advanced = true,
         .fallback = {"rad"}, .choices = {"rad", "deg"}}};
    keys[1].when_absent = "the origin";
    keys[4].advanced = true;
    if (types == Types::all) {
        keys[0].choices.insert(keys[0].choices.end(), {"linear", "formula"});
        keys.insert(keys.end(), {
            formulas("H", "H", Key::Form::matrix, "The measurement matrix: the measurement is H x.", of({"linear"})),
            formulas("h", "h", Key::Form::list, "Each measured component, as a formula of the states and the inputs.", of({"formula"})),
            names("names", "Components", "The names of the measured components.", "z1, z2, …"),
            names("angles", "Angles", "The components that are angles, which wrap at ±π.", "none"),
            formulas("log_likelihood", "Log-likelihood", Key::Form::one, "For particle methods, in place of h and R: a formula of the states, the inputs and the measured components.", of({"formula"}))});
    }
    return {.name = "sensor", .label = "Sensor", .type = table, .help = "The sensor model.", .group = "Sensor", .required = true, .members = keys};
}

std::vector<Key> starting_keys() {
    return {
        {.name = "velocity_std", .label = "Velocity σ", .help = "Standard deviation of the velocity of a track that starts from a measurement.", .unit = "m/s", .positive = true},
        {.name = "acceleration_std", .label = "Acceleration σ", .help = "Standard deviation of a new track's acceleration, for the constant-acceleration model.", .advanced = true, .unit = "m/s^2", .positive = true},
        {.name = "turn_std", .label = "Turn rate σ", .help = "Standard deviation of a new track's turn rate, for the coordinated-turn model.", .advanced = true, .unit = "rad/s", .positive = true}};
}

std::vector<Key> unscented_keys() {
    const Key::Condition unscented{"method", {"ukf"}};
    return {
        {.name = "alpha", .label = "α", .help = "The sigma points lie α √(n + κ) standard deviations from the mean.", .group = "Filter", .advanced = true, .fallback = {1L}, .positive = true, .only_when = unscented},
        {.name = "beta", .label = "β", .help = "Weights the central sigma point in the covariance. 2 is optimal for a normal distribution.", .group = "Filter", .advanced = true, .fallback = {2L}, .only_when = unscented},
        {.name = "kappa", .label = "κ", .help = "Secondary scaling of the sigma points. n + κ must be above 0.", .group = "Filter", .advanced = true, .fallback = {0L}, .only_when = unscented}};
}
// clang-format on

std::vector<std::pair<std::string, std::string>> starting_models() {
    const auto models = [](int dimensions, const char* sensor, const char* deviations) {
        return fmt::format(
            "\n[setup.motion]\ntype = \"constant-velocity\"\ndimensions = {}\nnoise_density = 1\n"
            "\n[setup.sensor]\ntype = \"{}\"\nstd = {}\n\n[setup.initial]\nvelocity_std = 100",
            dimensions, sensor, deviations);
    };
    return {{"position", models(3, "position", R"("10 m")")},
            {"position", models(2, "position", R"("10 m")")},
            {"position", models(1, "position", R"("10 m")")},
            {"range and bearing", models(3, "range-azimuth-elevation", R"(["10 m", "0.5 deg", "0.5 deg"])")},
            {"range and bearing", models(2, "range-bearing", R"(["10 m", "0.5 deg"])")}};
}

}  // namespace orrery::estimation
