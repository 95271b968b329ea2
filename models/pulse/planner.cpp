#include "models/pulse/planner.hpp"

#include <fmt/format.h>

#include "compute/system/machine.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/units.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

constexpr double most_points = 1U << 22U, breach = 1e-5;

/// How far a pulse reaches, with some 1e-7 of its energy beyond.
struct Extent {
    double time = 0;           ///< From T = 0, before the spectral phase.
    double low = 0, high = 0;  ///< In ω.
    double t0 = 0, peak_power = 0;
};

Extent extent_of(const Source& source, const Setup& setup) {
    Extent extent{.t0 = source.t0};
    double band = 0;
    if (source.shape == Form::sech || source.shape == Form::gaussian) {
        const bool is_sech = source.shape == Form::sech;
        extent.time = (is_sech ? 8.5 : 4) * source.t0;
        band = std::hypot(is_sech ? 5.5 : 4, extent.time / source.t0 * source.chirp) / source.t0;
    } else if (source.shape == Form::field) {
        const std::vector<double>& times = source.data->x;
        extent.time = std::max(-times.front(), times.back());
        extent.t0 = (times.back() - times.front()) / 16;
        band = std::min(as_real(times.size()), 512.0) * pi / (times.back() - times.front());
    } else if (source.shape == Form::spectrum) {
        extent.low = omega_of(source.data->x.back());
        extent.high = omega_of(source.data->x.front());
        extent.t0 = 8 / (extent.high - extent.low);
        extent.time = 32 * extent.t0;
    } else {
        extent.t0 = *setup.window / 2;
        band = (source.shape == Form::cw ? 32 : 1024) * pi / *setup.window;
    }
    if (band > 0) std::tie(extent.low, extent.high) = std::pair(source.omega - band, source.omega + band);
    extent.peak_power = source.peak_power.value_or(source.energy.value_or(0) / (2 * extent.t0));
    return extent;
}

/// The largest |group delay| anywhere in the chain.
double longest_delay(const Source& source, const Extent& extent, const Setup& setup) {
    constexpr std::size_t intervals = 64;
    const double low = std::max(extent.low, 0.05 * source.omega), step = (extent.high - low) / intervals;
    std::vector<double> omegas;
    for (std::size_t k = 0; k <= intervals; ++k) omegas.push_back(low + as_real(k) * step);
    double longest = 0;
    for (std::size_t component = 0; component < setup.components; ++component) {
        std::vector<double> phases;
        for (const double omega : omegas) phases.push_back(source.phase(omega - source.omega));
        for (std::size_t passed = 0; passed <= setup.chain.size(); ++passed) {
            if (passed > 0)
                std::ranges::transform(phases, phases_through(setup.chain[passed - 1], component, omegas),
                                       phases.begin(), std::plus());
            for (std::size_t k = 0; k < intervals; ++k)
                longest = std::max(longest, std::abs(phases[k + 1] - phases[k]) / step);
        }
    }
    return longest;
}

/// By self-phase modulation, until dispersion stops it. A beam's is left to the watch on the edges.
double broadening(const Extent& extent, const Setup& setup) {
    double band = 0;
    for (const Optic& optic : setup.chain) {
        if (!optic.takes_steps || setup.transverse.exists()) continue;
        const double rate = Profiles(optic.passage->gamma).largest(0) * extent.peak_power;
        if (rate > 0)
            band += std::min(rate * optic.length / extent.t0,
                             4 * std::sqrt(rate / std::abs(curvature_at(optic, optic.omega))));
    }
    return band;
}

/// Of all field elements, the band that needs the finest grid. Null if there is none.
const Band* highest_band(const Setup& setup) {
    const Band* highest = nullptr;
    for (const Optic& optic : setup.chain) {
        if (optic.passage && optic.passage->band && (highest == nullptr || optic.passage->band->high > highest->high))
            highest = &*optic.passage->band;
    }
    return highest;
}

TimeGrid estimate(const Setup& setup) {
    if (setup.points && setup.window) return {*setup.points, *setup.window, setup.centre};
    constexpr double margin = 1.15;
    double window = 0, reach = 0;
    for (const Source& source : setup.sources) {
        const Extent extent = extent_of(source, setup);
        const double own = std::max(setup.centre - extent.low, extent.high - setup.centre);
        reach = std::max(reach, margin * std::max(own, std::min(own + broadening(extent, setup), setup.centre)));
        if (!setup.window) window = std::max(window, 2 * margin * (extent.time + longest_delay(source, extent, setup)));
    }
    for (const Optic& optic : setup.chain) {
        if (optic.passage && optic.passage->raman.fraction > 0)
            window = std::max(window, optic.passage->raman.duration);
    }
    window = setup.window.value_or(window);
    const Band* band = highest_band(setup);
    if (band != nullptr) reach = std::max(reach, pi / band->longest_time_step());
    const double needed = window * reach / pi;
    const double points = setup.points ? as_real(*setup.points)
                                       : std::clamp(std::exp2(std::ceil(std::log2(needed))),
                                                    setup.transverse.exists() ? 32.0 : 256.0, most_points);
    // Both windows share what is to spare, or lacking.
    TimeGrid grid{static_cast<std::size_t>(points), setup.window.value_or(window * std::sqrt(points / needed)),
                  setup.centre};
    if (band != nullptr && !setup.window && !band->is_resolved_by(grid)) {
        // A band's step is no estimate, so the window yields, as far as the margins in its own allow.
        const double longest = points * band->longest_time_step();
        grid.window = longest < window / 2 ? window : longest;
    }
    return grid;
}

std::string describe(const TimeGrid& grid) {
    return fmt::format("{} points over {}", grid.points, format_quantity(grid.window, "s"));
}

}  // namespace

GridPlan::GridPlan(const Setup& setup, std::vector<double> revision)
    : setup_(setup), revision_(std::move(revision)), estimate_(estimate(setup)), grid_(estimate_) {
    if (!std::isnormal(grid_.window))
        throw InputError("no window can be planned for these pulses and elements", "Give `grid.window`.",
                         setup.grid_place);
    if (const Band* band = highest_band(setup); band != nullptr && !band->is_resolved_by(grid_))
        band->refuse_as_coarse(grid_);
    for (const Restart& restart : restarts()) grid_ = widened(grid_, restart.is_of_time != 0);
}

std::vector<GridPlan::Restart> GridPlan::restarts() const {
    std::vector<Restart> all;
    for (std::size_t k = 0; k + 2 < revision_.size(); k += 3)
        all.push_back({revision_[k], revision_[k + 1], revision_[k + 2]});
    return all;
}

TimeGrid GridPlan::widened(TimeGrid grid, bool in_time) const {
    if (!setup_.points) grid.points *= 2;
    if (in_time || setup_.points) grid.window *= in_time ? 2 : 0.5;
    return grid;
}

bool GridPlan::may_widen(bool in_time) const {
    constexpr double bytes_a_sample = 600;
    constexpr std::size_t most_restarts = 24;
    if (restarts().size() >= most_restarts || (in_time && setup_.window)) return false;
    if (const Band* band = highest_band(setup_); band != nullptr && !band->is_resolved_by(widened(grid_, in_time)))
        return false;
    // With a fixed number of points one window grows at the cost of the other.
    if (setup_.points)
        return std::ranges::all_of(restarts(),
                                   [&](const Restart& restart) { return (restart.is_of_time != 0) == in_time; });
    const double points = 2 * as_real(grid_.points);
    return points <= most_points && bytes_a_sample * points * as_real(setup_.components * setup_.transverse.points()) <=
                                        as_real(memory_limit_bytes());
}

std::vector<std::string> GridPlan::notes() const {
    if (!is_open()) return {};
    TimeGrid grid = estimate_;
    std::vector<std::string> lines{"planned a grid of " + describe(grid)};
    for (const Restart& restart : restarts()) {
        grid = widened(grid, restart.is_of_time != 0);
        lines.push_back(fmt::format("started again with {}, as the light outgrew the {}", describe(grid),
                                    restart.is_of_time != 0 ? "window" : "bandwidth"));
    }
    return lines;
}

Edges GridPlan::review(Edges found, double moment, Watches& watches) const {
    constexpr double notable = 1e-4, noise_ceiling = 1e-2;
    Edges limit{notable, notable};
    if (!is_open()) return limit;
    // Light that is cut off in one domain spreads over all of the other, so the worse is mended first.
    for (const bool in_time : {found.time > found.frequency, found.time <= found.frequency}) {
        const double fraction = in_time ? found.time : found.frequency;
        Watch& watch = watches[in_time ? 0 : 1];
        if (const std::vector<Restart> all = restarts();
            !all.empty() && (all.back().is_of_time != 0) == in_time && !watch.is_compared) {
            watch.is_compared = moment >= all.back().moment || fraction > breach;
            watch.is_hopeless = watch.is_compared && all.back().fraction < noise_ceiling &&
                                fraction > std::max(all.back().fraction / 2, breach);
        }
        if (fraction <= breach || (in_time && setup_.window)) continue;
        if (!watch.is_hopeless && may_widen(in_time)) {
            StartAgain again{revision_};
            again.revision.insert(again.revision.end(), {in_time ? 1.0 : 0.0, fraction, moment});
            throw again;  // NOLINT(bugprone-std-exception-baseclass): no handler of errors may take it.
        }
        (in_time ? limit.time : limit.frequency) = breach;
    }
    return limit;
}

}  // namespace orrery::pulse
