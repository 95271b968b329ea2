#include "models/gross_pitaevskii/results/outputs.hpp"

namespace orrery::gp {
namespace {

void add_frames(std::vector<Dataset>& all, const Setup& setup, Precision precision) {
    const Box& box = setup.box;
    const ElementType real = real_element(precision), complex = complex_element(precision);
    const auto add = [&](const std::string& name, ElementType element, const std::vector<std::size_t>& axes,
                         const std::string& prefix) {
        if (!setup.store.contains(name)) return;
        Dataset dataset{name, element, {setup.frames(), setup.components}, {"frame_row"}};
        if (name == "field") dataset.shape.insert(dataset.shape.begin() + 1, setup.trajectories);
        dataset.scales.resize(dataset.shape.size());
        for (const std::size_t axis : axes) {
            dataset.shape.push_back(box.points[axis]);
            dataset.scales.push_back(prefix + axis_name(axis));
        }
        all.push_back(std::move(dataset));
    };
    std::vector<std::size_t> grid;
    for (std::size_t axis = box.axes(); axis-- > 0;) grid.push_back(axis);
    add("field", complex, grid, "");
    add("mean_field", complex, grid, "");
    add("density", real, grid, "");
    add("momentum_density", real, grid, "k");
    add("column_density", real, {1, 0}, "");
    add("g1", complex, {0, 0}, "");
    add("g2", real, {0, 0}, "");
    add("g2_momentum", real, {0, 0}, "k");
}

}  // namespace

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision) {
    using enum ElementType;
    const std::size_t rows = setup.rows(), components = setup.components, stages = setup.stages.size();
    std::vector<Dataset> all{{"time", float64, {rows}},
                             {"stage", int64, {rows}, {"time"}},
                             {"stage_time", float64, {rows}, {"time"}},
                             {"frame_row", int64, {setup.frames()}},
                             {.name = "steps", .element = int64, .shape = {stages}, .diagnostic = true},
                             {.name = "step_size", .shape = {stages}, .diagnostic = true},
                             {.name = "residual", .shape = {stages}, .diagnostic = true},
                             {"norm", float64, {rows, components}, {"time"}},
                             {"energy_parts", float64, {rows, 4}, {"time"}},
                             {"energy", float64, {rows}, {"time"}},
                             {"chemical_potential", float64, {rows, components}, {"time"}}};
    for (std::size_t axis = 0; axis < setup.box.axes(); ++axis) {
        all.push_back({axis_name(axis), float64, {setup.box.points[axis]}});
        all.push_back({"k" + axis_name(axis), float64, {setup.box.points[axis]}});
    }
    // These vanish in a symmetric state.
    const auto add_moment = [&](const std::string& name, ElementType element, const Shape& shape) {
        all.push_back({.name = name, .element = element, .shape = shape, .scales = {"time"}, .magnitude_from = "norm"});
    };
    if (setup.box.axes() > 1) add_moment("angular_momentum", float64, {rows, components});
    if (setup.has_ground_stage())
        all.push_back({.name = "residual_history", .shape = {0}, .open_ended = true, .diagnostic = true});
    for (const Observable& observable : setup.observables) {
        add_moment(observable.name, observable.integrand.complex ? complex128 : float64, {rows});
        if (setup.trajectories > 1) add_moment(observable.name + "_error", float64, {rows});
    }
    if (setup.store.contains("vortices")) {
        all.push_back({"vortex_count", int64, {rows, components, 2}, {"time"}});
        all.push_back({.name = "vortices", .shape = {0, 5}, .open_ended = true});
    }
    add_frames(all, setup, precision);
    return all;
}

}  // namespace orrery::gp
