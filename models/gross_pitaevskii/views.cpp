#include "models/gross_pitaevskii/driver.hpp"
#include "models/gross_pitaevskii/outputs.hpp"

namespace orrery::gp {
namespace {

using Type = Layer::Type;
using Part = Layer::Part;

std::string component_label(std::size_t c) {
    return "ψ" + std::to_string(c + 1);
}

/// A chart of every component in 1-D; else the first component, which in 3-D is cut through the middle of y.
View field_view(const Setup& setup, const std::string& title, Part part, const std::string& value_label) {
    const std::string subject = setup.trajectories > 1 ? ", first trajectory" : "";
    View view{.title = title + subject, .axis_labels = {"x"}, .value_label = value_label};
    if (setup.box.axes() == 1) {
        for (std::size_t c = 0; c < setup.components; ++c) {
            view.layers.push_back(
                {.label = component_label(c), .data = live_field, .index = {c}, .part = part, .axes = {"x"}});
        }
        return view;
    }
    if (setup.components > 1) view.title = title + " of " + component_label(0) + subject;
    view.axis_labels = {"x", "y"};
    view.layers = {{.type = Type::image, .data = live_field, .index = {0}, .part = part, .axes = {"x", "y"}}};
    if (setup.box.axes() == 3 && part == Part::abs2) {
        view.layers[0].type = Type::isosurface;
        view.axis_labels = view.layers[0].axes = {"x", "y", "z"};
    } else if (setup.box.axes() == 3) {
        view.layers[0].row = static_cast<int>(setup.box.points[1] / 2);
        view.axis_labels = view.layers[0].axes = {"x", "z"};
        view.title += ", at the middle of y";
    }
    return view;
}

View energy_view(const Setup& setup) {
    View view{.title = "Energy", .axis_labels = {"t"}, .value_label = "E"};
    view.layers.push_back({.label = "total", .data = "energy", .axes = {"time"}});
    const std::array parts{"kinetic", "potential", "interaction", "rotation"};
    std::array<bool, 4> present{true, false, false, false};
    for (const Stage& stage : setup.stages) {
        present = {true, present[1] || !stage.potential.value.is_zero(),
                   present[2] || !stage.nonlinearity.value.is_zero(), present[3] || stage.rotates()};
    }
    for (std::size_t k = 0; k < parts.size(); ++k) {
        if (present[k])
            view.layers.push_back(
                {.label = parts[k], .data = "energy_parts", .column = static_cast<int>(k), .axes = {"time"}});
    }
    return view;
}

View norm_view(const Setup& setup) {
    View view{.title = "Norm", .axis_labels = {"t"}, .value_label = "∫|ψ|²"};
    for (std::size_t c = 0; c < setup.components; ++c) {
        view.layers.push_back(
            {.label = component_label(c), .data = "norm", .column = static_cast<int>(c), .axes = {"time"}});
    }
    return view;
}

}  // namespace

std::vector<View> views_of(const Setup& setup) {
    const View residual{.title = "Ground-state residual",
                        .axis_labels = {"iteration"},
                        .value_label = "residual",
                        .logarithmic = true,
                        .layers = {{.data = "residual_history"}}};
    return {field_view(setup, "Density", Part::abs2, "|ψ|²"), field_view(setup, "Phase", Part::phase, "arg ψ"),
            energy_view(setup), setup.has_ground_stage() ? residual : norm_view(setup)};
}

}  // namespace orrery::gp
