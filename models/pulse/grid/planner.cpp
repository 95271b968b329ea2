#include "models/pulse/grid/planner.hpp"

#include <numeric>

#include <fmt/format.h>

#include "compute/system/machine.hpp"
#include "models/pulse/equation.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

/// The range that holds all but about 1e-7 of a pulse's energy.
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

/// Tracks the largest |group delay| along the chain, and the drop in peak power that it causes.
class Stretching {
public:
    Stretching(const Source& source, const Extent& extent, std::size_t components) : t0_(extent.t0) {
        // The far wings of the spectrum are ignored.
        const double middle = std::midpoint(extent.low, extent.high), half = 0.42 * (extent.high - extent.low),
                     low = std::max(middle - half, 0.05 * source.omega);
        step_ = (middle + half - low) / intervals;
        for (std::size_t k = 0; k <= intervals; ++k) omegas_.push_back(low + as_real(k) * step_);
        phases_.resize(components, std::vector<double>(omegas_.size()));
        for (std::vector<double>& phases : phases_)
            std::ranges::transform(omegas_, phases.begin(),
                                   [&](double omega) { return source.phase(omega - source.omega); });
        measure();
    }

    /// A filter's `phase` is ignored here, since it may have jumps. The run checks it.
    void pass(const Element& element) {
        for (std::size_t p = 0; p < phases_.size(); ++p) {
            if (element.medium) {
                std::ranges::transform(phases_[p], phases_through(element, p, omegas_), phases_[p].begin(),
                                       std::plus());
                continue;
            }
            for (std::size_t k = 0; k <= intervals; ++k)
                phases_[p][k] += element.thin.series(omegas_[k] - element.omega);
        }
        measure();
    }

    double longest = 0, dilution = 1;

private:
    static constexpr std::size_t intervals = 64;

    void measure() {
        double earliest = HUGE_VAL, latest = -HUGE_VAL;
        for (const std::vector<double>& phases : phases_) {
            for (std::size_t k = 0; k < intervals; ++k) {
                earliest = std::min(earliest, (phases[k + 1] - phases[k]) / step_);
                latest = std::max(latest, (phases[k + 1] - phases[k]) / step_);
            }
        }
        longest = std::max({longest, -earliest, latest});
        dilution = 1 / std::hypot(1, (latest - earliest) / (7 * t0_));
    }

    double t0_, step_;
    std::vector<double> omegas_;
    std::vector<std::vector<double>> phases_;
};

/// The predictable growth of a pulse's extent along the chain. The grid grows during the run for the rest.
struct ExtentGrowth {
    double delay = 0, broadening = 0;
};

ExtentGrowth predict_growth(const Source& source, const Extent& extent, const Setup& setup) {
    Stretching stretching(source, extent, setup.components);
    double broadening = 0;
    for (const Element& element : setup.chain) {
        if (!element.thin.transmission.formula.constant() || element.thin.transmission.curve) break;
        if (!element.takes_steps || setup.transverse.exists()) {
            stretching.pass(element);
            continue;
        }
        // Self-phase modulation goes on until loss or dispersion ends it.
        const Medium& medium = *element.medium;
        const double rate = Profiles(medium.gamma).integral(0, 0, 1) * extent.peak_power * stretching.dilution,
                     length = 1 / std::max(1 / element.length, Profiles(medium.loss).integral(0, 0, 1)),
                     curvature = curvature_of(element)(source.omega);
        broadening = std::max(broadening, std::min(std::abs(rate) * length * stretching.dilution / extent.t0,
                                                   rate != 0 ? 2 * std::sqrt(std::abs(rate / curvature)) : 0));
        // Above a soliton order of 1/2, a soliton forms and the pulse stops spreading.
        if (-rate * curvature > 0 && std::abs(rate / curvature) * squared(extent.t0) > 0.25) break;
        stretching.pass(element);
    }
    return {stretching.longest, broadening};
}

/// The band that needs the finest grid among the carrier-resolved elements. Null if there is none.
const Band* highest_band(const Setup& setup) {
    const Band* highest = nullptr;
    for (const Element& element : setup.chain) {
        if (element.medium && element.medium->band &&
            (highest == nullptr || element.medium->band->high > highest->high))
            highest = &*element.medium->band;
    }
    return highest;
}

double longest_response(const Setup& setup) {
    double longest = 0;
    for (const Element& element : setup.chain) {
        if (element.medium && element.medium->raman.fraction > 0)
            longest = std::max(longest, element.medium->raman.duration);
    }
    return longest;
}

/// Returns the grid, and the number of points that it needs.
std::pair<TimeGrid, double> estimate(const Setup& setup) {
    if (setup.points && setup.window) return {{*setup.points, *setup.window, setup.centre}, 0};
    constexpr double margin = 1.15;
    double window = 0, reach = 0;
    for (const Source& source : setup.sources) {
        const Extent extent = extent_of(source, setup);
        const ExtentGrowth predicted = predict_growth(source, extent, setup);
        const double own = std::max(setup.centre - extent.low, extent.high - setup.centre);
        reach = std::max(reach, margin * std::max(own, std::min(own + predicted.broadening, setup.centre)));
        window = std::max(window, 2 * margin * (extent.time + predicted.delay));
    }
    window = setup.window.value_or(std::max(window, longest_response(setup)));
    const Band* band = highest_band(setup);
    if (band != nullptr) reach = std::max(reach, pi / band->longest_time_step());
    const double needed = window * reach / pi;
    const double points = setup.points ? as_real(*setup.points)
                                       : std::clamp(power_of_two_from(needed), setup.transverse.exists() ? 32.0 : 256.0,
                                                    as_real(max_planned_points));
    // The time and frequency windows share any surplus or shortfall equally.
    TimeGrid grid{static_cast<std::size_t>(points), setup.window.value_or(window * std::sqrt(points / needed)),
                  setup.centre};
    if (band != nullptr && !setup.window && !band->is_resolved_by(grid)) {
        // A band's time step is a hard limit, so the window shrinks as far as its margin allows.
        const double longest = points * band->longest_time_step();
        grid.window = longest < window / 2 ? window : longest;
    }
    return {grid, needed};
}

std::string describe(const TimeGrid& grid) {
    return fmt::format("{} points over {}", grid.points, format_quantity(grid.window, "s"));
}

}  // namespace

GridPlan::GridPlan(const Setup& setup, std::vector<double> revision) : setup_(setup), revision_(std::move(revision)) {
    std::tie(grid_, needed_points_) = estimate(setup);
    if (!std::isnormal(grid_.window))
        throw InputError("no window can be planned for these pulses and elements", "Give `grid.window`.",
                         setup.grid_place);
    if (const Band* band = highest_band(setup); band != nullptr && !band->is_resolved_by(grid_))
        band->refuse_as_coarse(grid_);
    for (std::size_t k = 0; k + 3 < revision_.size(); k += 4) {
        const TimeGrid to{static_cast<std::size_t>(revision_[k]), revision_[k + 1], setup.centre};
        changes_.push_back(
            {std::exchange(grid_, to), to, revision_[k + 2] != 0 ? Axis::time : Axis::frequency, revision_[k + 3]});
    }
}

std::optional<TimeGrid> GridPlan::next_grid(Axis axis, double growth) const {
    constexpr double bytes_per_sample = 600;
    constexpr std::size_t max_changes = 64;
    if (!is_open() || changes_.size() >= max_changes || (axis == Axis::time && setup_.window)) return std::nullopt;
    TimeGrid grid = grid_;
    if (grows()) {
        const double room = as_real(memory_limit_bytes()) /
                            (bytes_per_sample * as_real(setup_.components * setup_.transverse.points()));
        while (growth >= 2 && growth * as_real(grid.points) > std::min(as_real(max_planned_points), room)) growth /= 2;
        if (growth < 2) return std::nullopt;
        grid.points *= static_cast<std::size_t>(growth);
        if (axis == Axis::time) grid.window *= growth;
        return grid;
    }
    // Bisect between a window that was too short and one that was too long.
    double short_one = axis == Axis::time ? grid.window : 0, long_one = axis == Axis::time ? HUGE_VAL : grid.window;
    for (const Change& change : changes_) {
        if (change.axis == Axis::time) short_one = std::max(short_one, change.from.window);
        if (change.axis == Axis::frequency) long_one = std::min(long_one, change.from.window);
    }
    if (const Band* band = highest_band(setup_))
        long_one = std::min(long_one, as_real(grid.points) * band->longest_time_step());
    if (long_one < 1.2 * short_one) return std::nullopt;
    grid.window *= axis == Axis::time ? growth : 1 / growth;
    if (grid.window <= short_one || grid.window >= long_one) grid.window = std::sqrt(short_one * long_one);
    return grid;
}

/// Doubling may give one axis nearly twice what it needs. Trade that surplus to the other before doubling again.
std::optional<TimeGrid> GridPlan::traded(Axis axis, const Progress& progress) const {
    // A beam's saved rows hold only sums over the plane, which cannot be cropped.
    if (setup_.window || setup_.transverse.exists()) return std::nullopt;
    const Axis other = axis == Axis::time ? Axis::frequency : Axis::time;
    const auto span_of = [other](const TimeGrid& grid) { return other == Axis::time ? grid.window / 2 : grid.reach(); };
    double needed = progress.extent.at(static_cast<std::size_t>(other)) / 0.85;
    for (const Change& change : changes_) {
        if (change.axis == other) needed = std::max(needed, 1.1 * span_of(change.from));
    }
    const Band* band = highest_band(setup_);
    // Multiples of 1/16 of the window keep the FFTs fast.
    for (const double parts :
         axis == Axis::time ? std::vector<double>{32, 28, 24, 21} : std::vector<double>{8, 10, 12}) {
        const TimeGrid grid{grid_.points, grid_.window * parts / 16, grid_.centre};
        if (span_of(grid) >= needed && grid.window >= std::min(longest_response(setup_), grid_.window) &&
            (band == nullptr || band->is_resolved_by(grid)))
            return grid;
    }
    return std::nullopt;
}

std::vector<double> GridPlan::widened(Axis axis, double growth, const std::optional<Progress>& progress) const {
    const TimeGrid grid = (progress && growth == 2 ? traded(axis, *progress) : std::nullopt)
                              .value_or(next_grid(axis, growth).value_or(grid_));
    std::vector<double> revision = revision_;
    revision.insert(revision.end(),
                    {as_real(grid.points), grid.window, axis == Axis::time ? 1.0 : 0.0, progress ? progress->z : -1});
    return revision;
}

std::vector<std::string> GridPlan::notes() const {
    if (!is_open()) return {};
    std::vector<std::string> lines{"planned a grid of " + describe(changes_.empty() ? grid_ : changes_[0].from)};
    for (const Change& change : changes_)
        lines.push_back(
            fmt::format("{} with {}, as the light outgrew the {}",
                        change.z < 0 ? "started again" : "went on from z = " + format_quantity(change.z, "m"),
                        describe(change.to), change.axis == Axis::time ? "window" : "bandwidth"));
    return lines;
}

Violation GridPlan::violation(const GridOverflow& overflow) const {
    const bool is_of_time = overflow.axis == Axis::time, blames_window = is_of_time && setup_.window;
    Violation violation{is_of_time ? Check::edge : Check::resolution,
                        blames_window ? "setup.grid.window" : "setup.grid.points",
                        overflow.cause,
                        fmt::format("No grid close to {} can hold this field. Check the units, smooth sharp edges, or "
                                    "split the chain.",
                                    describe(grid_)),
                        {},
                        overflow.size};
    if (overflow.growth == 0 || (!setup_.points && !blames_window)) return violation;
    double points = overflow.growth * as_real(grid_.points);
    if (!setup_.window) points = std::max(2 * points, doublings_for(needed_points_));
    if (blames_window) violation.fix.push_back(number_edit(violation.key, overflow.growth * grid_.window));
    if (setup_.points) violation.fix.push_back(count_edit("setup.grid.points", static_cast<std::size_t>(points)));
    violation.advice = blames_window
                           ? fmt::format("Widen `grid.window` to {}{}, or omit it to let Orrery choose.",
                                         format_quantity(overflow.growth * grid_.window, "s"),
                                         setup_.points ? fmt::format(" with {:.0f} points", points) : "")
                           : fmt::format("Raise `grid.points` to {:.0f}, or omit it to let Orrery choose.", points);
    return violation;
}

}  // namespace orrery::pulse
