#include "models/pulse/refinements.hpp"

#include "models/pulse/grid/input_check.hpp"
#include "models/pulse/stepping/step_monitor.hpp"
#include "models/pulse/validity/beam_checks.hpp"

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
    if (const Transverse& plane = setup.transverse; plane.exists()) {
        const bool is_radial = plane.geometry == Geometry::radial;
        all.push_back({"twice the transverse points", scaled_grid(plane, {2, 2}, false)});
        all.push_back({is_radial ? "twice the radius" : "twice the width", scaled_grid(plane, {2, 2}, true)});
    }
    return all;
}

}  // namespace orrery::pulse
