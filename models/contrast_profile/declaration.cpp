#include <fmt/format.h>
#include <algorithm>
#include "models/contrast_profile/setup.hpp"

namespace orrery::contrast_profile {
namespace {

using enum Key::Type;

// clang-format off
std::vector<Key> setup_keys() {
    return {
        series::series_key("positive", "Positive", "A recording in which the behaviour occurs. To use several, concatenate them with a NaN between them.", series::Role::first),
        series::series_key("negative", "Negative", "A recording in which the behaviour is absent or rarer.", series::Role::second),
        series::times_key("positive"),
        series::sample_rate_key(),

        series::window_key("The length m of the behaviour, in samples."),
        {.name = "exclusion", .label = "Exclusion", .type = integer, .help = "Once a neighbour is chosen, windows that start within this many samples of it are excluded.",
         .group = "Windows", .when_absent = "window", .default_here = default_from({"window"}, {.when_absent = "window"}), .least = 0, .most = 1e15},
        series::flat_range_key(),

        {.name = "platos", .label = "Platos", .type = integer, .help = "How many behaviours to find, one per round. A Plato is the window that best represents a behaviour.",
         .group = "Platos", .fallback = {1L}, .least = 1, .most = 1e6},
        {.name = "max_frequency", .label = "Max frequency", .type = integer, .form = Key::Form::one_or_list,
         .help = "The number F of nearest neighbours to compare: the expected occurrences minus one. A list has one value per Plato.",
         .group = "Platos", .fallback = {5L}, .least = 1, .most = 1e9},
        {.name = "min_score", .label = "Least score", .help = "The search ends when the best score falls below this.",
         .group = "Platos", .fallback = {1e-4}, .least = 0, .most = 1},
        {.name = "adaptive", .label = "Adaptive", .type = boolean, .help = "Lower F to the number of neighbours that were positively correlated with the previous Plato.",
         .group = "Platos", .fallback = {false}},
        {.name = "min_frequency", .label = "Min frequency", .type = integer, .help = "The lower limit of F when `adaptive` is set.",
         .group = "Platos", .when_absent = "2, or max_frequency if less", .least = 1},
        {.name = "keep_ranks", .label = "Keep ranks", .type = boolean, .help = "Store the first round's distances and indices for every window and rank.",
         .group = "Platos", .fallback = {false}},
    };
}

std::vector<ResultHelp> results() {
    return {
        {"score", "(K, N)", "The contrast profile of each round; NaN for windows that are not candidates."},
        {"plato_index plato_score plato_frequency", "(K)", "Each Plato's start, score and F; −1, NaN and 0 for a round without one."},
        {"plato", "(K, m)", "The samples of each Plato."},
        {"plato_positive_index plato_positive_distance", "(K, Fmax)", "Its nearest neighbours in the positive series, by rank; −1 and +inf for a missing rank."},
        {"plato_negative_distance plato_contrast", "(K, Fmax)", "Its distances Q to the negative set, and the contrast, by rank."},
        {"plato_negative_source plato_negative_index", "(K, Fmax)", "Source 0: a start in `negative`. Source r + 1: a start in `positive`, within a segment that round r added to the negative set."},
        {"effective_frequency", "scalar", "The largest number of ranks with a defined contrast, over all windows in round 0."},
        {"window_state", "(N)", "The state of each positive window: 0 regular, 1 flat, 2 gap."},
        {"contrast positive_distance positive_index negative_distance negative_index", "(F of round 0, N)", "With `keep_ranks`: the values of round 0 for every window."},
        {"positive negative", "(n)", "Copies of the input, in time order, with NaN for missing rows."},
        {"position sample_position negative_position negative_sample_position", "(N), (n)", "The axes: window starts and samples, in seconds with a sample rate or times. Dates are seconds since 1970."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t rows) {
    return {{"Find behaviours that another recording lacks",
             {"positive"},
             fmt::format("window = {}  # samples: the length of the behaviour",
                         std::clamp<std::size_t>(rows / 20, 3, 100))}};
}

}  // namespace

Model declare_model() {
    return {.name = "contrast-profile",
            .summary = "Behaviours that recur in one time series and not in another",
            .field = "Time series",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .headlines = {{"plato_score", "Best Plato: score", "first(plato_score, 0)"},
                          {"plato_start", "Best Plato: start", "at(position, 0, first(plato_index, 0))"}},
            .step_arguments = {{"positive", "As in the setup"}, {"negative", "As in the setup"}},
            .gpu_min_size = 5'000'000'000,
            .size_unit = "pairs",
            .folder = "models/contrast_profile/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::contrast_profile
