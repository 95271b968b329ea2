#include <fmt/format.h>

#include "models/step_functions/views/stored_run.hpp"

namespace orrery::step_functions {
namespace {

/// The time range to plot: all breakpoints, the ends of the domain if they are near, and a margin.
Domain shown_times(const ResultReader& result) {
    const auto range = all_of(result, "time_range"), domain = all_of(result, "domain");
    const double span = range[1] > range[0] ? range[1] - range[0] : std::max(std::abs(range[0]), 1.0);
    const double first = domain[0] > range[0] - span ? std::min(domain[0], range[0]) : range[0],
                 last = domain[1] < range[1] + span ? std::max(domain[1], range[1]) : range[1];
    return {first - 0.04 * span, last + 0.04 * span};
}

/// The vertices of each function's graph, followed by a gap.
std::vector<double> corners_of(const StoredRun& run, const ResultReader& result, Side side, const Indices& functions) {
    const Domain shown = shown_times(result);
    std::vector<double> corners;
    for (const std::size_t index : functions) {
        double before = 0;
        corners.insert(corners.end(), {shown.start, 0});
        run.function(result, side, index)[0].for_each_step_in({}, [&](double time, double value) {
            corners.insert(corners.end(), {time, std::exchange(before, value), time, value});
        });
        corners.insert(corners.end(), {shown.end, before, NAN, NAN});
    }
    return corners;
}

/// How many curves of a collection to draw, so that the plot stays readable and fast.
std::size_t curves_to_show(const ResultReader& result, const std::string& prefix) {
    const std::size_t steps_each =
        result.shape(prefix + "time")[0] / std::max<std::size_t>(result.shape(prefix + "id")[0], 1) + 1;
    return std::clamp<std::size_t>(8000 / steps_each, 1, 200);
}

Indices sample_of(const StoredRun& run, const ResultReader& result, std::size_t colour) {
    const Indices all = run.of_colour(result, colour);
    return evenly_picked(all, divide_up(curves_to_show(result, "") * all.size(), run.rows));
}

void derive_samples(const StoredRun& run, Presentation& shown) {
    Derived curves = point_table("curves", {run.colours()}, 2, [run](const ResultReader& result, const Indices& at) {
        return corners_of(run, result, Side::rows, sample_of(run, result, at[0]));
    });
    curves.words = [run](const ResultReader& result, const Slab& slab, const Array& /*values*/) {
        std::size_t drawn = 0;
        for (std::size_t colour = 0; colour < run.colours(); ++colour) drawn += sample_of(run, result, colour).size();
        return Words{drawn < run.rows ? fmt::format("{} of {}, evenly picked", drawn, run.rows) : "",
                     run.name_of_colour(result, slab[0].first)};
    };
    shown.derived.push_back(curves);
    if (run.is_symmetric) return;
    shown.derived.push_back(point_table("against_curves", {}, 2, [run](const ResultReader& result, const Indices&) {
        return corners_of(
            run, result, Side::columns,
            evenly_picked(indices_of({0, run.columns}), divide_up<std::size_t>(curves_to_show(result, "against_"), 4)));
    }));
}

/// Sorted by time, with an extra point in each margin, so that they can be drawn as steps.
void derive_statistics(const StoredRun& run, std::size_t count, Presentation& shown) {
    const auto read = [count](const std::string& name, const ResultReader& result, const Indices& group) {
        const auto times = all_of(result, "stat_time");
        const auto values = name.empty() ? times : to_doubles(result.read(name, {{group[0]}, {0, count}}));
        Indices order = indices_of({0, count});
        if (!std::ranges::is_sorted(times)) std::ranges::sort(order, {}, [&](std::size_t k) { return times[k]; });
        // With `evaluate_at`, the statistics before the first time are unknown.
        const Domain margins = shown_times(result);
        std::vector<double> row{result.find("evaluated") != nullptr ? NAN : 0};
        for (const std::size_t k : order) row.push_back(values[k]);
        row.push_back(row.back());
        if (name.empty()) {
            row.front() = std::min(margins.start, row[1]);
            row.back() = std::max(margins.end, row.back());
        }
        return row;
    };
    shown.derived.push_back(
        computed({"group_time", ElementType::float64, {count + 2}, {}, ""}, 0, std::bind_front(read, "")));
    for (const std::string name : {"mean", "std"}) {
        const Dataset dataset{"group_" + name, ElementType::float64, {run.groups, count + 2}, {"", "group_time"}, ""};
        shown.derived.push_back(computed(dataset, 1, std::bind_front(read, name)));
    }
}

/// The area between two functions within the domain, as the middle and half the height of a band.
void derive_pair(const StoredRun& run, Presentation& shown) {
    const auto add = [&](const char* name, double (*value_of)(double time, double f, double g)) {
        const auto read = [run, value_of](const ResultReader& result, const Slab& slab) {
            const Collection f = run.function(result, Side::rows, slab[0].first),
                             g = run.function(result, Side::columns, slab[1].first);
            const auto domain = all_of(result, "domain");
            const Domain margins = shown_times(result);
            std::vector<double> values{margins.start, margins.end};
            std::ranges::merge(f.times, g.times, std::inserter(values, values.begin() + 1));
            for (double& value : values) {
                const double time = std::clamp(std::clamp(value, domain[0], domain[1]), margins.start, margins.end);
                value = value_of(time, f[0](time), g[0](time));
            }
            return Array({1, 1, values.size()}, values);
        };
        shown.derived.push_back({{name, ElementType::float64, {run.rows, run.columns, 0}, {}, ""}, read});
    };
    add("pair_time", [](double time, double, double) { return time; });
    add("pair_middle", [](double, double f, double g) { return (f + g) / 2; });
    add("pair_half_gap", [](double, double f, double g) { return std::abs(f - g) / 2; });
}

std::vector<double> bars_of(const ResultReader& result, const Indices& at) {
    const auto ends = to_doubles(result.read("bar_offsets", {{at[0], 2}}));
    const auto bars = to_doubles(result.read(
        "bars", {{static_cast<std::size_t>(ends[0]), static_cast<std::size_t>(ends[1] - ends[0])}, {0, 2}}));
    double edge = shown_times(result).end, number = 0;
    for (const double time : bars) edge = std::isfinite(time) ? std::max(edge, time) : edge;
    std::vector<double> lines{shown_times(result).start, NAN, edge, NAN};
    for (std::size_t k = 0; k < bars.size(); k += 2, ++number)
        lines.insert(lines.end(), {bars[k], number, std::min(bars[k + 1], edge), number, NAN, NAN});
    return lines;
}

std::vector<double> outside_of_domain(const ResultReader& result, const Indices& /*at*/) {
    const auto domain = all_of(result, "domain");
    const Domain shown = shown_times(result);
    std::vector<double> ends;
    if (domain[0] > shown.start) ends = {shown.start, std::min(domain[0], shown.end)};
    if (domain[1] < shown.end) ends.insert(ends.end(), {std::max(domain[1], shown.start), shown.end});
    return ends;
}

}  // namespace

void derive_curves(const StoredRun& run, Presentation& shown) {
    derive_samples(run, shown);
    if (run.statistics_times) derive_statistics(run, *run.statistics_times, shown);
    derive_pair(run, shown);
    shown.derived.push_back(point_table("outside_domain", {}, 2, outside_of_domain));
    if (run.has_bars) shown.derived.push_back(point_table("function_bars", {run.rows}, 2, bars_of));

    for (const Side side : {Side::rows, Side::columns}) {
        const bool is_row = side == Side::rows;
        Derived curve = point_table(
            is_row ? "function_curve" : "other_curve", {is_row ? run.rows : run.columns}, 2,
            [run, side](const ResultReader& result, const Indices& at) { return corners_of(run, result, side, at); });
        curve.words = [run, side, is_row](const ResultReader& result, const Slab& slab, const Array& /*values*/) {
            return Words{.legend = fmt::format("{} {} (id {})", is_row ? "function" : "other", slab[0].first,
                                               run.label_of(result, side, slab[0].first))};
        };
        shown.derived.push_back(curve);
    }
    if (run.neighbours == 0) return;
    shown.derived.push_back(
        point_table("neighbor_curves", {run.rows}, 2, [run](const ResultReader& result, const Indices& at) {
            Indices nearest = run.neighbours_of(result, at[0]);
            nearest.resize(std::min<std::size_t>(nearest.size(), 20));
            return corners_of(run, result, Side::columns, nearest);
        }));
}

}  // namespace orrery::step_functions
