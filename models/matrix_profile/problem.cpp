#include <fmt/format.h>

#include <cmath>

#include "models/matrix_profile/setup.hpp"
#include "models/setup_problem.hpp"

namespace orrery::matrix_profile {
namespace {

Demand demand_of(const Setup& setup, Precision precision) {
    const auto samples =
        static_cast<double>(setup.series.data->size() + (setup.reference ? setup.reference->data->size() : 0));
    const double tables = 16 * (static_cast<double>(setup.motifs) * static_cast<double>(setup.motif_matches + 2) +
                                2.0 * static_cast<double>(setup.discords));
    return {.description = fmt::format("{} windows of {} samples{}, {:.3g} pairs", setup.series.count(), setup.window,
                                       setup.reference ? fmt::format(" against {}", setup.reference->count()) : "",
                                       setup.pairs_to_do()),
            .size = setup.pairs_to_do(),
            .cpu_bytes = 150 * samples + tables,
            .least_device_bytes = (precision == Precision::float32 ? 88 : 92) * samples,
            .host_bytes_beside_device = 130 * samples + tables,
            .memory_key = setup.series.place,
            .disk_key = setup.series.place,
            .less_memory = "Use a shorter series, or lower `motifs` or `motif_matches`.",
            .less_disk = "Use a shorter series."};
}

}  // namespace

Remarks examine(const Setup& setup, Precision precision) {
    Remarks remarks;
    std::size_t flats = series::examine(setup.series, setup.flats_match, precision, remarks).count(series::State::flat);
    if (setup.reference)
        flats += series::examine(*setup.reference, setup.flats_match, precision, remarks).count(series::State::flat);
    const auto warn_if = [&](bool condition, const std::string& text) {
        if (condition) remarks.warnings.push_back(text);
    };
    const std::size_t m = setup.window;
    if (flats > 0 && setup.flats_match) {
        remarks.notes.push_back(
            fmt::format("flat windows cap the profile at sqrt(window) = {:.4g}; the discords are ranked without them",
                        std::sqrt(m)));
    }
    if (setup.is_partial()) {
        remarks.notes.push_back(fmt::format(
            "the profile and the motifs come from {} of the {} bands{}", setup.bands_to_do(), setup.band_count(),
            setup.discords > 0 ? "; the discords are confirmed against all windows" : ""));
    }
    warn_if(setup.reference && setup.reference->has_the_samples_of(setup.series),
            "`reference` equals `series`, so every window finds itself. Remove `reference` for a self-join");
    warn_if(setup.is_self_join() && 4 * setup.exclusion < m,
            "`exclusion` is below a quarter of `window`: neighbours may be trivial shifts of a window");
    warn_if(setup.is_self_join() && setup.series.data->size() < 4 * m,
            "the series is shorter than four windows, so each has few distinct neighbours");
    return remarks;
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision /*precision*/) {
    using enum ElementType;
    std::vector<Dataset> all;
    series::Axes{""}.declare(setup.series, all);
    const auto add_profile = [&](const std::string& prefix, std::size_t count, const std::string& axis) {
        all.push_back({prefix + "profile", float64, {count}, {axis}});
        all.push_back(
            {.name = prefix + "index", .element = int64, .shape = {count}, .scales = {axis}, .diagnostic = true});
    };
    const std::size_t n = setup.series.count();
    add_profile("", n, "position");
    if (setup.reference) {
        series::Axes{"reference_"}.declare(*setup.reference, all);
        add_profile("reference_", setup.reference->count(), "reference_position");
    } else {
        add_profile("left_", n, "position");
        add_profile("right_", n, "position");
    }
    all.insert(all.end(), {{"correlation", float64, {n}, {"position"}},
                           {"window_state", int64, {n}, {"position"}},
                           {"bands_done", int64, {setup.band_count()}},
                           {"discord_index", int64, {setup.discords}},
                           {"discord_distance", float64, {setup.discords}},
                           {"discord_neighbor", int64, {setup.discords}},
                           {"motif_pair", int64, {setup.motifs, 2}},
                           {"motif_distance", float64, {setup.motifs}},
                           {"motif_match_index", int64, {setup.motifs, setup.motif_matches}},
                           {"motif_match_distance", float64, {setup.motifs, setup.motif_matches}}});
    return all;
}

namespace {

struct ProfileProblem : SetupProblem<Setup, demand_of, examine, datasets_of, make_solver> {
    using SetupProblem::SetupProblem;

    [[nodiscard]] std::vector<Refinement> refinements() const override {
        if (!setup().is_partial()) return {};
        return {{"twice the pairs", {number_edit("setup.fraction", std::min(2 * setup().fraction, 1.0))}}};
    }
};

}  // namespace

Setup::Setup(const Setting& keys)
    : series(keys["series"], keys),
      window(series.window),
      exclusion(keys["exclusion"].given ? keys["exclusion"].count() : divide_up<std::size_t>(window, 4)),
      separation(keys["separation"].given ? keys["separation"].count() : window),
      flats_match(keys["flat"].text() == "match"),
      fraction(keys["fraction"].number()),
      motif_radius(keys["motif_radius"].number()),
      motifs(keys["motifs"].count()),
      motif_matches(keys["motif_matches"].count()),
      discords(keys["discords"].count()) {
    if (keys["reference"].given) reference.emplace(keys["reference"], keys, &series);
    if (reference && keys["exclusion"].given)
        keys["exclusion"].refuse("`exclusion` has no effect with a `reference`, where every pair is allowed",
                                 "Remove `exclusion` or `reference`.");
    if (!reference && series.count() <= exclusion + 1) {
        keys[keys["exclusion"].given ? "exclusion" : "window"].refuse(
            fmt::format("no pair is allowed: `series` has {} windows of {} samples, and `exclusion` is {}",
                        series.count(), window, exclusion),
            "Lower `window` or `exclusion`.");
    }
}

std::ptrdiff_t Setup::diagonal_of(std::size_t band) const {
    const auto first =
        reference ? 1 - static_cast<std::ptrdiff_t>(series.count()) : static_cast<std::ptrdiff_t>(exclusion + 1);
    return first + static_cast<std::ptrdiff_t>(band * band_width);
}

std::size_t Setup::band_count() const {
    return divide_up(static_cast<std::size_t>(static_cast<std::ptrdiff_t>(searched().count()) - diagonal_of(0)),
                     band_width);
}

// The last factor absorbs rounding: 0.07 × 100 is slightly above 7 in binary.
std::size_t Setup::bands_to_do() const {
    return static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(band_count()) * (1 - 0x1p-50)));
}

double Setup::pairs_to_do() const {
    const auto rows = static_cast<double>(series.count()), diagonals = rows - static_cast<double>(exclusion + 1);
    return fraction * (reference ? rows * static_cast<double>(reference->count()) : diagonals * (diagonals + 1) / 2);
}

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return parameters.is_online ? make_stream(keys) : std::make_unique<ProfileProblem>(keys);
}

}  // namespace orrery::matrix_profile
