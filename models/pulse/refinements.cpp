#include "models/pulse/refinements.hpp"

#include "models/pulse/grid/input_check.hpp"
#include "models/pulse/stepping/step_monitor.hpp"

namespace orrery::pulse {
namespace {

Fix half_the_step(const Setup& setup) {
    Fix edits;
    for (const Element& element : setup.chain) {
        if (!element.takes_steps) continue;
        const StepperSettings& stepper = element.medium->stepper;
        const std::string table = element.place.key + ".stepper.";
        if (!stepper.is_adaptive) {
            edits.push_back(number_edit(table + "step", equal_step(element) / 2));
            continue;
        }
        // A step's error scales as its fourth power. The run tightens a loose tolerance anyway.
        const double tolerance = setup.accepts_step_errors ? stepper.tolerance : std::min(stepper.tolerance, 1e-6);
        edits.push_back(number_edit(table + "tolerance", std::max(tolerance / 16, 1e-15)));
        edits.push_back(
            number_edit(table + "max_step", std::min(stepper.step, element.length / as_real(element.rows)) / 2));
    }
    return edits;
}

void add_for_beam(const Transverse& plane, std::vector<Refinement>& all) {
    const bool is_radial = plane.geometry == Geometry::radial;
    const Edit points = is_radial ? count_edit("setup.transverse.points", 2 * plane.columns)
                                  : counts_edit("setup.transverse.points", {2 * plane.columns, 2 * plane.rows}),
               extent = is_radial ? number_edit("setup.transverse.radius", 2 * plane.width)
                                  : numbers_edit("setup.transverse.width", {2 * plane.width, 2 * plane.height});
    all.push_back({"twice the transverse points", {points}});
    all.push_back({is_radial ? "twice the radius" : "twice the width", {extent, points}});
}

/// If the input fills the window, a longer window holds more energy and is a different problem.
bool fills_window(const Setup& setup, const TimeGrid& grid) {
    const Plane plane(setup.transverse);
    const Input input(setup, grid, plane);
    return setup.has_cw() || InputCheck(setup, input).steady > 0.01;
}

}  // namespace

std::vector<Refinement> refinements_of(const Setup& setup, const TimeGrid& grid) {
    std::vector<Refinement> all;
    if (Fix edits = half_the_step(setup); !edits.empty()) all.push_back({"half the step", std::move(edits)});
    if (grid.points > 1) {
        const Edit points = count_edit("setup.grid.points", 2 * grid.points);
        all.push_back({"twice the points", {points, number_edit("setup.grid.window", grid.window)}});
        if (!fills_window(setup, grid))
            all.push_back({"twice the window", {number_edit("setup.grid.window", 2 * grid.window), points}});
    }
    if (setup.transverse.exists()) add_for_beam(setup.transverse, all);
    return all;
}

}  // namespace orrery::pulse
