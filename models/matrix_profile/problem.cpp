#include <fmt/format.h>

#include <cmath>

#include "models/matrix_profile/setup.hpp"

namespace orrery::matrix_profile {
namespace {

class ProfileProblem : public Problem {
public:
    explicit ProfileProblem(const Setting& keys) : setup_(keys) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const auto samples =
            static_cast<double>(setup_.series.data->size() + (setup_.reference ? setup_.reference->data->size() : 0));
        const double tables = 16 * (static_cast<double>(setup_.motifs) * static_cast<double>(setup_.motif_matches + 2) +
                                    2.0 * static_cast<double>(setup_.discords));
        return {
            .description = fmt::format("{} windows of {} samples{}, {:.3g} pairs", setup_.series.count(), setup_.window,
                                       setup_.reference ? fmt::format(" against {}", setup_.reference->count()) : "",
                                       setup_.pairs_to_do()),
            .size = setup_.pairs_to_do(),
            .cpu_bytes = 150 * samples + tables,
            .least_device_bytes = (precision == Precision::float32 ? 48 : 60) * samples,
            .host_bytes_beside_device = 130 * samples + tables,
            .memory_key = setup_.series.place,
            .disk_key = setup_.series.place,
            .less_memory = "Use a shorter series, or lower `motifs` or `motif_matches`.",
            .less_disk = "Use a shorter series."};
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        Remarks remarks;
        std::size_t flats =
            series::examine(setup_.series, setup_.flats_match, precision, remarks).count(series::State::flat);
        if (setup_.reference)
            flats +=
                series::examine(*setup_.reference, setup_.flats_match, precision, remarks).count(series::State::flat);
        const auto warn_if = [&](bool condition, const std::string& text) {
            if (condition) remarks.warnings.push_back(text);
        };
        const std::size_t m = setup_.window;
        if (flats > 0 && setup_.flats_match) {
            remarks.notes.push_back(fmt::format(
                "flat windows cap the profile at sqrt(window) = {:.4g}; the discords are ranked without them",
                std::sqrt(m)));
        }
        if (setup_.is_partial()) {
            remarks.notes.push_back(fmt::format(
                "the profile and the motifs come from {} of the {} bands{}", setup_.bands_to_do(), setup_.band_count(),
                setup_.discords > 0 ? "; the discords are confirmed against all windows" : ""));
        }
        warn_if(setup_.reference && setup_.reference->has_the_samples_of(setup_.series),
                "`reference` equals `series`, so every window finds itself. Remove `reference` for a self-join");
        warn_if(setup_.is_self_join() && 4 * setup_.exclusion < m,
                "`exclusion` is below a quarter of `window`: neighbours may be trivial shifts of a window");
        warn_if(setup_.is_self_join() && setup_.series.data->size() < 4 * m,
                "the series is shorter than four windows, so each has few distinct neighbours");
        return remarks;
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision /*precision*/) const override {
        using enum ElementType;
        std::vector<Dataset> all;
        series::Axes{""}.declare(setup_.series, all);
        const auto add_profile = [&](const std::string& prefix, std::size_t count, const std::string& axis) {
            all.push_back({prefix + "profile", float64, {count}, {axis}});
            all.push_back(
                {.name = prefix + "index", .element = int64, .shape = {count}, .scales = {axis}, .diagnostic = true});
        };
        const std::size_t n = setup_.series.count();
        add_profile("", n, "position");
        if (setup_.reference) {
            series::Axes{"reference_"}.declare(*setup_.reference, all);
            add_profile("reference_", setup_.reference->count(), "reference_position");
        } else {
            add_profile("left_", n, "position");
            add_profile("right_", n, "position");
        }
        all.insert(all.end(), {{"correlation", float64, {n}, {"position"}},
                               {"window_state", int64, {n}, {"position"}},
                               {"bands_done", int64, {setup_.band_count()}},
                               {"discord_index", int64, {setup_.discords}},
                               {"discord_distance", float64, {setup_.discords}},
                               {"discord_neighbor", int64, {setup_.discords}},
                               {"motif_pair", int64, {setup_.motifs, 2}},
                               {"motif_distance", float64, {setup_.motifs}},
                               {"motif_match_index", int64, {setup_.motifs, setup_.motif_matches}},
                               {"motif_match_distance", float64, {setup_.motifs, setup_.motif_matches}}});
        return all;
    }

    [[nodiscard]] std::vector<Refinement> refinements() const override {
        if (!setup_.is_partial()) return {};
        return {{"twice the pairs", {number_edit("setup.fraction", std::min(2 * setup_.fraction, 1.0))}}};
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return matrix_profile::make_solver(setup_, target, sink);
    }

private:
    Setup setup_;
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

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& /*parameters*/) {
    return std::make_unique<ProfileProblem>(keys);
}

}  // namespace orrery::matrix_profile
