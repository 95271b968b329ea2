#include <algorithm>

#include "models/estimation/data_columns.hpp"
#include "models/estimation/keys.hpp"
#include "models/tracker/setup.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::tracker {
namespace {

using enum Key::Type;
using Form = Key::Form;

WantedColumns columns_of_detections(const Setting& keys, const Scope& /*parameters*/) {
    std::vector<WantedColumn> form = estimation::measured_columns(keys);
    form.insert(form.begin(), column_named("time", "s"));
    return {.forms = {form}, .is_strict = true};
}

WantedColumns columns_of_truth(const Setting& keys, const Scope& /*parameters*/) {
    std::vector form{column_named("time", "s"), column_named("id")};
    for (const auto& [name, units] : position_headings(estimation::measured_columns(keys).size()))
        form.push_back(column_named(name, units));
    return {.forms = {form}, .is_strict = true};
}

// clang-format off
std::vector<Key> simulation_keys() {
    return {
        {.name = "targets", .label = "Targets", .type = integer, .help = "The number of targets at the first scan.", .when_absent = "needed to simulate", .least = 0, .most = 1e9},
        {.name = "region", .label = "Region", .form = Form::matrix, .help = "[low, high] for each axis: where targets are born and clutter falls.", .when_absent = "needed to simulate", .unit = "m"},
        {.name = "birth_rate", .label = "Births", .help = "The mean number of new targets per scan.", .fallback = {0L}, .least = 0, .most = 1e9},
        {.name = "clutter_rate", .label = "Clutter", .help = "The mean number of false detections per scan.", .fallback = {0L}, .least = 0, .most = 1e9},
        {.name = "survival_probability", .label = "Survival", .help = "The probability that a target survives from one scan to the next.", .fallback = {1L}, .least = 0, .most = 1},
        {.name = "detection_probability", .label = "Detection", .help = "The probability that a target is detected in a scan.", .fallback = {0.9}, .least = 0, .most = 1}};
}

std::vector<Key> setup_keys() {
    std::vector<Key> keys{
        {.name = "gate_probability", .label = "Gate", .help = "The probability that a target's detection falls inside its track's gate. It must be below 1.", .group = "Tracks", .fallback = {0.99}, .most = 1, .positive = true},
        {.name = "association", .label = "Association", .type = choice, .help = "How detections are assigned to tracks: optimally (global nearest neighbour) or greedily.", .group = "Tracks", .fallback = {"optimal"}, .choices = {"optimal", "greedy"}},
        {.name = "confirm", .label = "Confirm", .type = integer, .form = Form::list, .help = "[M, N]: a new track needs M hits in its first N scans.", .group = "Tracks",
         .fallback = {Value::List{{3L}, {4L}}}, .least = 1, .most = 32},
        {.name = "delete", .label = "Delete", .type = integer, .form = Form::list, .help = "[P, Q]: a confirmed track is deleted after P misses in its last Q scans.", .group = "Tracks",
         .fallback = {Value::List{{4L}, {4L}}}, .least = 1, .most = 32},
        {.name = "initial", .label = "New tracks", .type = table, .help = "The uncertainty of the states that a new track's first detection does not measure.", .group = "Tracks", .required = true, .members = estimation::starting_keys()},
        {.name = "method", .label = "Method", .type = choice, .help = "The Kalman filter (`kf`), or its extended, unscented or cubature form.", .group = "Filter", .fallback = {"ekf"}, .choices = {"kf", "ekf", "ukf", "ckf"}}};
    std::ranges::move(estimation::unscented_keys(), std::back_inserter(keys));
    keys.insert(keys.end(), {
        estimation::motion_key(estimation::Types::built_in),
        estimation::sensor_key(estimation::Types::built_in),
        {.name = "detections", .label = "Detections", .type = data, .help = "One row per detection: its time, then the measurement.", .group = "Data", .when_absent = "simulated", .columns_from = columns_of_detections},
        {.name = "times", .label = "Times", .type = data, .help = "The times of the scans, strictly increasing, in seconds or as time stamps.", .group = "Data", .advanced = true, .when_absent = "those of the detections", .columns = one_column(column_named("time", "s"))},
        {.name = "scans", .label = "Scans", .type = integer, .help = "The number of scans, `dt` apart from time 0, in place of `times`.", .group = "Data", .least = 1, .most = 1e9},
        {.name = "dt", .label = "Scan interval", .help = "The time between scans, with `scans`.", .group = "Data", .fallback = {1L}, .unit = "s", .positive = true},
        {.name = "truth", .label = "Truth", .type = data, .help = "One row per target and scan: time, id, position. Ids may be text.", .group = "Score", .columns_from = columns_of_truth},
        {.name = "gospa_cutoff", .label = "GOSPA cutoff", .help = "In the GOSPA score, a track farther than this from every target counts as false.", .group = "Score", .when_absent = "needed with truth", .unit = "m", .positive = true},
        {.name = "gospa_order", .label = "GOSPA order", .help = "The exponent p of the distances in the GOSPA score.", .group = "Score", .advanced = true, .fallback = {2L}, .least = 1, .most = 16},
        {.name = "simulate", .label = "Simulation", .type = table, .help = "Simulates a scene, in place of `detections` and `truth`.", .group = "Simulation", .optional = true, .members = simulation_keys(),
         .new_item = "{ targets = 3, region = [[-1000, 1000], [-1000, 1000]] }"}});
    return keys;
}

std::vector<ResultHelp> results() {
    return {
        {"time confirmed_count tentative_count detection_count target_count", "(K)", "Tracks are counted at the end of each scan. `target_count` needs truth. Dates are seconds since 1970."},
        {"scan_seconds", "(K)", "The wall-clock time of each scan, from prediction to report."},
        {"track_scan track_id track_detection", "(L)", "One row per confirmed track and scan. `track_detection` is the assigned detection, or −1 when coasting."},
        {"track_state track_std track_correlation", "(L, n), (L)", "The estimate in each of those rows. `track_correlation` is between x and y."},
        {"detection_track", "(D)", "The id of the track that the detection was assigned to or started."},
        {"gospa gospa_parts switches", "(K), (K, 3), (K)", "With truth. The parts are localisation, missed and false."},
        {"detections detection_source", "(D, 1 + m), (D)", "Simulation only: the detections in the format of the key, and the target of each, or −1 for clutter."},
        {"truth", "(rows, 2 + axes)", "The truth in the format of the key, ordered by scan."},
        {"label", "(targets)", "If the truth's ids are text: the original ids. The ids in `truth` are then indices into this dataset."},
        {"plots sensor_position", "(D, axes), (K, axes)", "Data for the plan view: the detections as positions, ordered by scan, and the sensor's position."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t /*rows*/) {
    std::vector<Starter> all;
    for (const auto& [measured, models] : estimation::starting_models())
        all.push_back({"Track many targets from time and " + measured, {"detections"}, models});
    return all;
}

}  // namespace

Model declare_model() {
    return {
        .name = "tracker",
        .summary = "Many targets followed through scans of unlabelled detections in clutter",
        .field = "Tracking",
        .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
        .results = results(),
        .headlines = {{"confirmed_count", "Tracks at the end", "last(confirmed_count, 0)"},
                      {"gospa", "Mean GOSPA", "mean_over(gospa)"},
                      {"switches", "Track switches", "sum_over(switches)"}},
        .step_arguments = {{"detections", "One scan: a row for each detection, without the time. There may be none"},
                           {"time", "In seconds"}},
        .has_state = true,
        .gpu_min_size = SIZE_MAX,
        .size_unit = "detections per scan",
        .folder = "models/tracker/",
        .prepare = make_problem,
        .present = present,
        .starters = starters};
}

}  // namespace orrery::tracker
