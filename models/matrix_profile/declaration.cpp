#include <fmt/format.h>

#include <algorithm>

#include "models/matrix_profile/setup.hpp"

namespace orrery::matrix_profile {
namespace {

using enum Key::Type;

// clang-format off
std::vector<Key> setup_keys() {
    return {
        series::series_key("series", "Series", "The evenly sampled series whose profile is computed.", series::Role::first),
        series::series_key("reference", "Reference", "A second series in which to search for neighbours (an AB-join).", series::Role::optional_second),
        series::times_key("series"),
        series::sample_rate_key(),

        series::window_key("The window (subsequence) length m, in samples: about one period or one event."),
        {.name = "exclusion", .label = "Exclusion", .type = integer, .help = "Windows that start within this many samples of each other are trivial matches. Not allowed with `reference`.",
         .group = "Windows", .when_absent = "window/4, rounded up", .least = 0, .most = 1e15},
        {.name = "flat", .label = "Flat windows", .type = choice, .help = "`match`: flat windows are at distance 0 from each other and √m from all others. `skip`: they are ignored.",
         .group = "Windows", .fallback = {"match"}, .choices = {"match", "skip"}},
        series::flat_range_key(),
        {.name = "fraction", .label = "Fraction", .help = "The fraction of all pairs to compute, in random order. Below 1 the profile is an upper bound, but the discords stay exact.",
         .group = "Windows", .fallback = {1L}, .most = 1, .positive = true},

        {.name = "motifs", .label = "Motifs", .type = integer, .help = "How many of the closest pairs to report.",
         .group = "Findings", .fallback = {3L}, .least = 0, .most = 1e8},
        {.name = "motif_matches", .label = "Matches", .type = integer, .help = "How many further matches to report for each motif.",
         .group = "Findings", .fallback = {8L}, .least = 0, .most = 1e8},
        {.name = "motif_radius", .label = "Motif radius", .help = "The largest distance of a match, as a multiple of the motif pair's distance.",
         .group = "Findings", .fallback = {2L}, .least = 1},
        {.name = "discords", .label = "Discords", .type = integer, .help = "How many anomalies to report: the windows that are farthest from their nearest neighbour.",
         .group = "Findings", .fallback = {3L}, .least = 0, .most = 1e8},
        {.name = "separation", .label = "Separation", .type = integer, .help = "No two reported windows start within this many samples of each other.",
         .group = "Findings", .when_absent = "window", .default_here = default_from({"window"}, {.when_absent = "window"}), .least = 0, .most = 1e15},
    };
}

std::vector<ResultHelp> results() {
    return {
        {"profile index", "(N)", "The distance to the nearest neighbour, and that neighbour's start; +inf and −1 if there is none."},
        {"correlation", "(N)", "1 − profile²/(2m); NaN without a neighbour."},
        {"left_profile left_index right_profile right_index", "(N)", "Self-join: the nearest neighbour among the earlier windows, and among the later ones."},
        {"reference_profile reference_index", "(windows of the reference)", "With a reference: the nearest neighbour in the series of each of its windows."},
        {"window_state", "(N)", "0 regular, 1 flat, 2 gap."},
        {"bands_done", "(bands)", "1 for each band of 256 diagonals that was computed."},
        {"discord_index discord_distance discord_neighbor", "(discords)", "In order of decreasing distance, each with its nearest regular window. Unused slots hold −1 and NaN."},
        {"motif_pair motif_distance", "(motifs, 2), (motifs)", "The two starts of each motif, and their distance. The closest pair comes first."},
        {"motif_match_index motif_match_distance", "(motifs, motif_matches)", "Further matches of each motif, nearest first."},
        {"series reference", "(n)", "Copies of the input, in time order, with NaN for missing rows."},
        {"position sample_position reference_position reference_sample_position", "(N), (n)", "The axes: window starts and samples, in seconds with a sample rate or times. Dates are seconds since 1970."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t rows) {
    return {{"Find repeated patterns and anomalies",
             {"series"},
             fmt::format("window = {}  # samples: about one period or one event\nflat = \"skip\"",
                         std::clamp<std::size_t>(rows / 20, 3, 100))}};
}

}  // namespace

Model declare_model() {
    return {.name = "matrix-profile",
            .summary = "Repeated patterns and anomalies in a time series",
            .field = "Time series",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .headlines = {{"motif_distance", "Best motif: distance", "first(motif_distance, 0)"},
                          {"motif_start", "Best motif: start", "at(position, 0, first(first(motif_pair, 1), 0))"},
                          {"discord_distance", "Top discord: distance", "first(discord_distance, 0)"},
                          {"discord_start", "Top discord: start", "at(position, 0, first(discord_index, 0))"}},
            .step_arguments = {{"series", "The samples to append. NaN is a gap"}},
            .has_state = true,
            .gpu_min_size = 5'000'000'000,
            .size_unit = "pairs",
            .folder = "models/matrix_profile/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::matrix_profile
