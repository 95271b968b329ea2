#include <algorithm>

#include "models/estimation/data_columns.hpp"
#include "models/estimation/keys.hpp"
#include "models/estimation/reading.hpp"
#include "models/filter/setup.hpp"

namespace orrery::filter {
namespace {

using enum Key::Type;
using Form = Key::Form;

WantedColumn label_column() {
    WantedColumn column = column_named("id");
    column.synonyms.emplace_back("trajectory");
    return column;
}

/// One row per step. An unused time or id column is refused, because it would be silently ignored.
WantedColumns rows_of_steps(std::vector<WantedColumn> form, const Setting& keys) {
    const bool is_single = form.size() == 1;
    WantedColumns wanted{.forms = {std::move(form)}, .or_matrix = is_single};
    if (!keys["times"].given && !keys["dt"].given)
        wanted.not_left_over.emplace_back(
            column_named("time", "s"),
            "Use it with times = { file = …, column = … }; or give `dt`, or pick the others with `columns`.");
    if (!keys["trajectory"].given)
        wanted.not_left_over.emplace_back(
            label_column(), "Use it with trajectory = { file = …, column = … }, or pick the others with `columns`.");
    return wanted;
}

WantedColumns columns_of_measurements(const Setting& keys, const Scope& /*parameters*/) {
    WantedColumns wanted = rows_of_steps(estimation::measured_columns(keys), keys);
    wanted.is_strict = estimation::is_built_in(keys["sensor"]);
    return wanted;
}

WantedColumns columns_of_truth(const Setting& keys, const Scope& /*parameters*/) {
    return rows_of_steps(estimation::state_columns(keys), keys);
}

/// The states as a row or as a column.
WantedColumns columns_of_mean(const Setting& keys, const Scope& /*parameters*/) {
    WantedColumns wanted{.forms = {estimation::state_columns(keys)}, .or_matrix = true};
    if (wanted.forms[0].size() > 1) wanted.forms.emplace_back(1);
    return wanted;
}

WantedColumns columns_of_times(const Setting& keys, const Scope& /*parameters*/) {
    const Setting& labels = keys["trajectory"];
    return {.forms = {{column_named("time", "s")}},
            .or_matrix = !labels.given,
            .row_groups = labels.is_data() ? labels.data() : nullptr};
}

// clang-format off
std::vector<Key> initial_keys() {
    std::vector<Key> keys{
        {.name = "mean", .label = "Mean", .type = data, .help = "The mean state at step 0: one row for all trajectories, or one per trajectory.", .when_absent = "from the first measurement"},
        {.name = "std", .label = "Deviations", .type = formula, .form = Form::one_or_list, .help = "Standard deviations at step 0: one for all states, or one per state.", .any_unit = true},
        {.name = "covariance", .label = "Covariance", .type = formula, .form = Form::matrix, .help = "The covariance at step 0, in place of `std`. It may be singular.", .advanced = true, .any_unit = true, .or_data = true}};
    std::ranges::move(estimation::starting_keys(), std::back_inserter(keys));
    return keys;
}

std::vector<Key> simulation_keys() {
    return {
        {.name = "trajectories", .label = "Trajectories", .type = integer, .help = "How many independent trajectories to simulate.", .when_absent = "1, or as the data have", .least = 1, .most = 4e9},
        {.name = "steps", .label = "Steps", .type = integer, .help = "The number of steps in each trajectory.", .when_absent = "as `times` or `truth` have", .least = 1, .most = 4e9},
        {.name = "detection_probability", .label = "Detection", .help = "The probability that a step has a measurement.", .fallback = {1L}, .least = 0, .most = 1}};
}

std::vector<Key> setup_keys() {
    const Key::Condition gaussian{"method", {"kf", "ekf", "ukf", "ckf"}}, particle{"method", {"bootstrap", "sir"}};
    std::vector<Key> keys{
        {.name = "method", .label = "Method", .type = choice, .help = "The Kalman filter (`kf`), its extended, unscented or cubature form, or a particle filter (`bootstrap`, `sir`).", .group = "Filter",
         .fallback = {"ekf"}, .choices = {"kf", "ekf", "ukf", "ckf", "bootstrap", "sir"}},
        {.name = "smooth", .label = "Smooth", .type = boolean, .help = "Also run a fixed-interval smoother, which estimates each step from all measurements.", .group = "Filter", .fallback = {false}, .only_when = gaussian},
        {.name = "gate_probability", .label = "Gate", .help = "Measurements outside the validation gate of this probability are rejected.", .group = "Filter", .fallback = {1L},
         .most = 1, .positive = true, .only_when = gaussian},
        {.name = "particles", .label = "Particles", .type = integer, .help = "The number of particles per trajectory.", .group = "Filter", .when_absent = "1000, and more until 100 are effective", .least = 2, .most = 1e8, .only_when = particle},
        {.name = "resampling", .label = "Resampling", .type = choice, .help = "The resampling scheme.", .group = "Filter", .fallback = {"systematic"},
         .choices = {"systematic", "stratified", "multinomial", "residual"}, .only_when = particle},
        {.name = "ess_threshold", .label = "ESS threshold", .help = "Resample when the effective sample size falls below this fraction of the particles. 1 resamples at every step.", .group = "Filter",
         .when_absent = "1 for bootstrap, 0.5 for sir; 0 if Q is 0", .default_here = default_by("method", {{"sir", "0.5"}}, "1"), .least = 0, .most = 1, .only_when = particle},
        {.name = "store", .label = "Store", .type = choice, .help = "`summary` stores no per-step results, `std` stores states and standard deviations, and `full` adds covariances and particles.", .group = "Filter",
         .fallback = {"std"}, .choices = {"summary", "std", "full"}},
        {.name = "layout", .label = "Layout", .type = choice, .help = "`padded` gives results of shape (B, T, …), with NaN after a trajectory's end. `rows` gives (N, …), in the order of the input rows.", .group = "Filter",
         .advanced = true, .fallback = {"padded"}, .choices = {"padded", "rows"}}};
    std::ranges::move(estimation::unscented_keys(), std::back_inserter(keys));
    keys.insert(keys.end(), {
        estimation::motion_key(estimation::Types::all),
        estimation::sensor_key(estimation::Types::all),
        {.name = "initial", .label = "Prior", .type = table, .help = "The prior distribution of the state at step 0.", .group = "Prior", .required = true, .columns_from = columns_of_mean, .members = initial_keys()},
        {.name = "measurements", .label = "Measurements", .type = data, .help = "Shape (T), (T, m) or (B, T, m). NaN or an empty cell marks a missing measurement.", .group = "Data",
         .when_absent = "simulated", .columns_from = columns_of_measurements},
        {.name = "dt", .label = "Time step", .help = "The time between steps, if `times` is not given.", .group = "Data", .fallback = {1L}, .unit = "s", .least = 0},
        {.name = "times", .label = "Times", .type = data, .help = "Shape (T) or (B, T), in seconds or as time stamps. Times must not decrease.", .group = "Data", .when_absent = "k dt", .columns_from = columns_of_times},
        {.name = "trajectory", .label = "Labels", .type = data, .help = "The trajectory that each row belongs to, as text or an integer. All data are then read as one long table.", .group = "Data",
         .advanced = true, .columns = one_column(label_column())},
        {.name = "truth", .label = "Truth", .type = data, .help = "The true states, shape (T, n) or (B, T, n). Used to score the filter, or to simulate measurements from.", .group = "Data", .advanced = true, .columns_from = columns_of_truth},
        {.name = "inputs", .label = "Inputs", .type = data, .form = Form::named, .help = "Known control inputs, shape (T) or (B, T), that formulas use by name.", .group = "Data", .advanced = true},
        {.name = "simulate", .label = "Simulation", .type = table, .help = "Simulates the measurements instead of reading them.", .group = "Simulation", .optional = true, .members = simulation_keys(), .new_item = "{ steps = 100 }"}});
    return keys;
}

std::vector<ResultHelp> results() {
    return {
        {"time step", "(T) or (B, T); (T)", "`step` is the axis if trajectories have their own times. Dates are seconds since 1970."},
        {"label", "(B)", "With `trajectory`: the label of each trajectory, as in the data."},
        {"row_trajectory", "(N)", "With `layout = \"rows\"`: the trajectory of each row, from 0. `time`, and each dataset of shape (B, T, …), is then (N, …)."},
        {"final_state final_covariance", "(B, n), (B, n, n)", "The filtered estimate at each trajectory's last step."},
        {"log_likelihood failed_step rejected", "(B)", "`failed_step` is −1 if the estimate stayed finite. `rejected` counts measurements outside the gate."},
        {"anis anis_interval", "(T), (T, 2)", "Gaussian methods: the mean normalised innovation squared (NIS), and its 95 % interval for a consistent filter."},
        {"rmse smoothed_rmse anees anees_interval", "(T, n), (T), (T, 2)", "With truth: the RMS error, and the mean normalised estimation error squared (NEES) with its 95 % interval."},
        {"state std smoothed_state smoothed_std", "(B, T, n)", "Estimates and standard deviations. This row and the next four need `store = \"std\"` or `\"full\"`."},
        {"innovation nis nees", "(B, T, m), (B, T)", "NaN where nothing was measured."},
        {"ess resampled", "(B, T)", "Particle methods: the effective sample size, and 1 where the step resampled."},
        {"truth measurements", "(B, T, n), (B, T, m)", "As given or simulated, in SI units."},
        {"correlation measured_position sensor_position cloud", "(B, T), (B, T, axes), (T, axes), (T, ≤ 400, n)", "Data for the plan view. The last two belong to trajectory 0."},
        {"covariance smoothed_covariance", "(B, T, n, n)", "With `store = \"full\"`."},
        {"particles log_weights offspring", "(B, N, n), (B, N)", "With `store = \"full\"`: the particles of the last step before resampling, and how many copies resampling makes of each."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t /*rows*/) {
    std::vector<Starter> all;
    for (const auto& [measured, models] : estimation::starting_models()) {
        const std::string purpose = "Filter and smooth one target's " + measured, setup = "smooth = true\n" + models;
        all.push_back({purpose, {"measurements", "times"}, setup});
        all.push_back({purpose, {"measurements"}, setup});
    }
    return all;
}

}  // namespace

Model declare_model() {
    return {.name = "filter",
            .summary = "Kalman and particle filters and smoothers, on recorded or simulated trajectories",
            .field = "Tracking",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .headlines = {{"log_likelihood", "Mean log-likelihood", "mean_over(log_likelihood)"},
                          {"anis", "Mean NIS", "mean_over(anis)"},
                          {"anees", "Mean NEES", "mean_over(anees)"},
                          {"rmse", "RMS error of each state", "sqrt(mean_over(rmse^2, 0))"},
                          {"rejected", "Rejected measurements", "sum_over(rejected)"}},
            .step_arguments = {{"measurements",
                                "Shape (m), or (B, m) for B filters, or (B, T, m) for T steps. NaN is missing"},
                               {"time",
                                "In seconds: one for all filters, or (B), or with T steps (T) or (B, T). Without it, "
                                "steps are `dt` apart"},
                               {"inputs.", "Shaped like `time`. Declare each in the setup, with an empty list"}},
            .has_state = true,
            .gpu_min_size = 1'000'000,
            .size_unit = "values",
            .folder = "models/filter/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::filter
