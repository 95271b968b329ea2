#include <cmath>

#include "models/estimation/ellipses.hpp"
#include "models/filter/setup.hpp"
#include "models/filter/views/stored_run.hpp"

namespace orrery::filter {
namespace {

using Rows = std::vector<double>;

/// Reads the positions in a result. `at` is a trajectory, or a step and a trajectory.
struct Paths {
    std::size_t steps;
    Indices plane;
    std::string suffix;  ///< As in `StoredRun`.

    /// The given columns of a table, with 0 for any that it lacks.
    [[nodiscard]] static Rows columns_of(const Array& table, const Indices& columns) {
        const Rows all = to_doubles(table);
        const std::size_t width = table.shape.back();
        Rows rows;
        for (std::size_t at = 0; at < all.size(); at += width) {
            for (const std::size_t column : columns) rows.push_back(column < width ? all[at + column] : 0);
        }
        return rows;
    }

    [[nodiscard]] Indices axes() const { return plane.size() == 3 ? Indices{0, 1, 2} : Indices{0, 1}; }

    [[nodiscard]] Rows along(const ResultReader& result, const std::string& name, std::size_t trajectory,
                             Slice part) const {
        const Shape shape = result.shape(name + suffix);
        if (shape[0] <= trajectory) throw NoDataYet(name);
        return columns_of(result.read(name + suffix, {{trajectory}, part, {0, shape[2]}}),
                          name == "measured_position" ? axes() : plane);
    }

    [[nodiscard]] Rows ellipses(const ResultReader& result, const Indices& at) const {
        const Slice part = thinned(steps, 25);
        const Rows centres = along(result, "state", at[0], part), deviations = along(result, "std", at[0], part);
        return estimation::ellipses(centres, deviations, plane.size(),
                                    to_doubles(result.read("correlation" + suffix, {{at[0]}, part})));
    }

    [[nodiscard]] Rows others(const ResultReader& result, const Indices& /*at*/) const {
        Rows rows;
        for (std::size_t b = 0; b < std::min<std::size_t>(result.shape("state" + suffix)[0], 24); ++b) {
            std::ranges::copy(along(result, "state", b, thinned(steps, 500)), std::back_inserter(rows));
            rows.insert(rows.end(), plane.size(), NAN);
        }
        return rows;
    }

    /// The given columns of an evenly spaced subset of a dataset's rows.
    [[nodiscard]] static Rows some_of(const ResultReader& result, const std::string& name, const Indices& columns) {
        const Shape shape = result.shape(name);
        if (shape[0] == 0) throw NoDataYet(name);
        return columns_of(result.read(name, {thinned(shape[0], 20'000), {0, shape[1]}}), columns);
    }

    [[nodiscard]] Rows ends(const ResultReader& result, const Indices& /*at*/) const {
        return some_of(result, "final_state", plane);
    }

    [[nodiscard]] Rows sensor(const ResultReader& result, const Indices& /*at*/) const {
        return some_of(result, "sensor_position", axes());
    }

    [[nodiscard]] Rows estimate(const ResultReader& result, const Indices& at) const {
        return along(result, "state", at[1], {std::min(at[0], steps - 1)});
    }

    [[nodiscard]] Rows cloud(const ResultReader& result, const Indices& at) const {
        const Shape shape = result.shape("cloud");
        if (shape[0] == 0) throw NoDataYet("cloud");
        if (at[1] > 0) return {};
        return columns_of(result.read("cloud", {{std::min(at[0], shape[0] - 1)}, {0, shape[1]}, {0, shape[2]}}), plane);
    }
};

}  // namespace

std::optional<View> plan_of(const StoredRun& run, Presentation& shown) {
    const Paths paths{run.steps, plane_among(run.states), run.suffix};
    if (paths.plane.empty()) return std::nullopt;
    std::vector<Heading> headings;
    for (const std::size_t state : paths.plane) headings.push_back(run.states[state]);
    const auto derive = [&](const std::string& name, const Shape& leading, const auto& make) {
        shown.derived.push_back(point_table(name, leading, headings, std::bind_front(make, paths)));
        if (leading.size() == 2) shown.derived.back().dataset.scales = {run.axis};
        return name;
    };
    PositionPlot plan(run.has("state") ? "Plan" : "Final states", headings.size());
    if (!run.has("state")) {
        plan.points(derive("final_positions", {}, &Paths::ends), {}, palette_colour(0));
        return plan.view;
    }

    const std::vector<std::string> chosen{"trajectory"}, now{at_frame, "trajectory"};
    const auto path_of = [&](const std::string& name) {
        return derive(name + "_path", {run.trajectories},
                      [name](const Paths& own, const ResultReader& result, const Indices& at) {
                          return own.along(result, name, at[0], thinned(own.steps, 100'000));
                      });
    };
    if (run.trajectories > 1) plan.path(derive("other_paths", {}, &Paths::others), {}, "#38888888");
    if (run.has("measured_position")) {
        if (dataset_named(run.datasets, "measurements").headings.at(0).name == "range")
            plan.points(derive("sensor_path", {}, &Paths::sensor), {}, palette_colour(4), "sensor",
                        Layer::Marker::plus);
        plan.points(path_of("measured_position"), chosen, palette_colour(1, "a0"), "measured");
    }
    if (run.has("truth")) plan.path(path_of("truth"), chosen, grey_colour, "truth");
    plan.path(path_of("state"), chosen, palette_colour(0), "estimate");
    if (run.has("smoothed_state")) plan.path(path_of("smoothed_state"), chosen, palette_colour(2), "smoothed");
    if (run.has("correlation"))
        plan.path(derive("ellipses", {run.trajectories}, &Paths::ellipses), chosen, palette_colour(5), "95 %");
    const Shape each_step{run.steps, run.trajectories};
    if (run.has("cloud"))
        plan.points(derive("cloud_now", each_step, &Paths::cloud), now, palette_colour(3, "70"), "particles");
    plan.points(derive("estimate_now", each_step, &Paths::estimate), now, picked_colour, "", Layer::Marker::ring);
    return plan.view;
}

}  // namespace orrery::filter
