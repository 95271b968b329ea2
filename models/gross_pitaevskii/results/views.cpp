#include <algorithm>

#include "models/gross_pitaevskii/results/outputs.hpp"
#include "models/gross_pitaevskii/results/stored_run.hpp"

namespace orrery::gp {
namespace {

using Type = Layer::Type;
using Part = Layer::Part;
using Index = std::vector<std::string>;

const std::vector<std::string>& energy_part_names() {
    static const std::vector<std::string> names{"kinetic", "potential", "interaction", "rotation"};
    return names;
}

class DefaultViews {
public:
    DefaultViews(const StoredRun& run, const std::vector<Dataset>& datasets, const Value& setup)
        : run_(run), setup_(setup), axes_(run.points.size()) {
        page_ = "Field";
        if (axes_ == 1) add_line_views();
        if (axes_ == 2) add_plane_views();
        if (axes_ == 3) add_box_views();
        page_ = "Integrals";
        is_stationary() ? add_residual() : add_integrals();
        page_ = "Observables";
        for (const Dataset& dataset : datasets) {
            if (is_observable(dataset) && !is_stationary()) add_observable(dataset);
        }
        page_ = "Correlations";
        add_correlations();
        page_ = "Vortices";
        if (run.has("vortices")) add_vortex_views();
    }

    std::vector<View> views;

    [[nodiscard]] bool is_observable(const Dataset& dataset) const {
        return setup_.find({"observables", dataset.name}) != nullptr ||
               setup_.find({"momentum_observables", dataset.name}) != nullptr;
    }

    /// Whether no stage advances the time. Charts against it would then be vertical lines.
    [[nodiscard]] bool is_stationary() const {
        const Value* stages = setup_.find("stage");
        if (stages == nullptr) return false;
        const Value::List all =
            stages->as<Value::List>() != nullptr ? *stages->as<Value::List>() : Value::List{*stages};
        return !all.empty() && std::ranges::none_of(all, [](const Value& stage) {
            return choice_in(stage, {"kind"}, "real") == "real";
        });
    }

private:
    void add(const std::string& title, std::vector<Layer> layers, const std::string& link = "") {
        views.push_back({.title = title, .page = page_, .link = link, .layers = std::move(layers)});
    }

    /// The selector's choice, if what was stored gives the mean of that quantity. Else the first trajectory, which at
    /// least is seen while it runs.
    [[nodiscard]] Index state(const std::string& mean, const std::string& component = "component") const {
        return {at_frame, run_.trajectories == 1 || run_.has("field") || run_.has(mean) ? "trajectory" : "0",
                component};
    }

    [[nodiscard]] std::string titled(const std::string& title, const std::string& mean) const {
        return state(mean)[1] == "0" ? title + " of trajectory 0" : title;
    }

    [[nodiscard]] Layer density(Type type) const {
        return {.type = type, .data = "shown_density", .index = state("density")};
    }

    [[nodiscard]] Layer phase(Type type) const {
        return {.type = type, .data = "shown_field", .index = state("mean_field"), .part = Part::phase};
    }

    [[nodiscard]] Layer momentum(Type type) const {
        return {
            .type = type, .data = "shown_momentum_density", .index = state("momentum_density"), .scale = Scale::log};
    }

    /// A line for each component, whose index stands at `place`.
    [[nodiscard]] std::vector<Layer> for_components(Layer layer, std::size_t place) const {
        std::vector<Layer> layers;
        for (std::size_t c = 0; c < run_.components; ++c) {
            layer.index[place] = std::to_string(c);
            if (run_.components > 1) layer.label = "ψ" + std::to_string(c + 1);
            layers.push_back(layer);
        }
        return layers;
    }

    [[nodiscard]] std::vector<Layer> with_vortices(Layer image) const {
        std::vector layers{std::move(image)};
        for (const auto& [sign, marker] : {std::pair{"0", Layer::Marker::plus}, {"1", Layer::Marker::minus}}) {
            if (!run_.has("vortices")) break;
            layers.push_back({.type = Type::points,
                              .data = "shown_vortices",
                              .label = run_.trajectories > 1 ? "in trajectory 0" : "",
                              .index = {at_frame, "component", sign},
                              .columns = {0, 1},
                              .marker = marker});
        }
        return layers;
    }

    void add_line_views() {
        add(titled("Density", "density"), for_components(density(Type::line), 2), "space");
        Layer history = density(Type::image);
        history.index[0] = along;
        if (!is_stationary()) add(titled("Density in time", "density"), {history}, "space");
        add(titled("Phase", "mean_field"), for_components(phase(Type::line), 2), "space");
        add(titled("Momentum density", "momentum_density"), for_components(momentum(Type::line), 2));
    }

    void add_plane_views() {
        add(titled("Density", "density"), with_vortices(density(Type::image)), "space");
        add(titled("Phase", "mean_field"), {phase(Type::image)}, "space");
        add(titled("Momentum density", "momentum_density"), {momentum(Type::image)});
        add_energy();
    }

    void add_box_views() {
        Layer surface = density(Type::isosurface), spectrum = momentum(Type::image);
        if (surface.index == state("mean_field") && (run_.has("field") || run_.has("mean_field")))
            surface.colour_by = "shown_field";
        add(titled("Density", "density"), {surface}, "space");
        add(titled("Density slices", "density"), {density(Type::slices)}, "space");
        spectrum.index.push_back(std::to_string(run_.points[2] / 2));
        add(titled("Momentum density", "momentum_density"), {spectrum});
        add_energy();
        page_ = "Volume";
        add(titled("Density", "density"), {density(Type::volume)}, "space");
        if (run_.has("column_density"))
            add("Column density", {{.type = Type::image, .data = "column_density", .index = {at_frame, "component"}}});
    }

    [[nodiscard]] bool gives(const std::string& key) const {
        const Value* stages = setup_.find("stage");
        const auto in_stage = [&](const Value& stage) { return stage.find(key) != nullptr; };
        if (stages == nullptr) return in_stage(setup_);
        const auto* list = stages->as<Value::List>();
        return in_stage(setup_) || (list != nullptr ? std::ranges::any_of(*list, in_stage) : in_stage(*stages));
    }

    void add_residual() {
        if (!run_.has("residual_history")) return;
        add("Ground-state residual", {{.data = "residual_history", .scale = Scale::log}});
        views.back().labels = {"iteration"};
    }

    void add_energy() {
        if (is_stationary()) return;
        std::vector<Layer> layers{{.data = "energy", .label = "total"}};
        const std::array present{true, gives("potential"), gives("nonlinearity"), gives("rotation")};
        for (std::size_t k = 0; k < present.size(); ++k) {
            if (present[k])
                layers.push_back(
                    {.data = "energy_parts", .label = energy_part_names()[k], .index = {along, std::to_string(k)}});
        }
        add("Energy", layers, "time");
    }

    void add_integrals() {
        if (axes_ == 1) add_energy();
        add("Norm", for_components({.data = "norm", .index = {along, ""}}, 1), "time");
        add("Chemical potential", for_components({.data = "chemical_potential", .index = {along, ""}}, 1), "time");
        if (axes_ > 1)
            add("Angular momentum", for_components({.data = "angular_momentum", .index = {along, ""}}, 1), "time");
        add_residual();
    }

    void add_observable(const Dataset& dataset) {
        const std::string error = run_.trajectories > 1 ? dataset.name + "_error" : "";
        const Layer line{.type = error.empty() ? Type::line : Type::band, .data = dataset.name, .error = error};
        std::vector layers{line};
        if (is_complex(dataset.element)) {
            layers = {line, line};
            layers[0].label = "real";
            layers[0].part = Part::real;
            layers[1].label = "imaginary";
            layers[1].part = Part::imag;
        }
        add(dataset.name, layers, "time");
    }

    void add_correlations() {
        for (const auto& [name, title] : {std::pair{"g1", "First-order coherence"},
                                          {"g2", "Density correlation"},
                                          {"g2_momentum", "Momentum correlation"}}) {
            if (run_.has(name)) add(title, {{.type = Type::image, .data = name, .index = {at_frame, "component"}}});
        }
    }

    void add_vortex_views() {
        add(titled("Phase and vortices", "mean_field"), with_vortices(phase(Type::image)), "space");
        views.back().cell = {0, 0, 2, 1};
        const std::string whose = run_.trajectories > 1 ? " of trajectory 0" : "";
        add("Vortex count" + whose,
            {{.type = Type::steps, .data = "vortex_count", .label = "positive", .index = {along, "component", "0"}},
             {.type = Type::steps, .data = "vortex_count", .label = "negative", .index = {along, "component", "1"}}},
            "time");
        views.back().cell = {0, 1};
        add("Vortices" + whose, {{.type = Type::table, .data = "vortices"}});
        views.back().cell = {1, 1};
    }

    const StoredRun& run_;
    const Value& setup_;
    std::size_t axes_;
    std::string page_;
};

std::map<std::string, Index> indices_of(const std::vector<Dataset>& datasets) {
    std::map<std::string, Index> indices;
    for (const Dataset& dataset : datasets) {
        if (dataset.scales.size() > 2 && dataset.scales[0] == "frame_row")
            indices[dataset.name] = {at_frame, "component"};
    }
    indices["field"] = {at_frame, "trajectory", "component"};
    return indices;
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters) {
    const StoredRun run(datasets, setup, parameters);
    const DefaultViews defaults(run, datasets, setup);
    std::vector<std::string> components;
    for (std::size_t c = 1; c <= run.components && run.components > 1; ++c)
        components.push_back("ψ" + std::to_string(c));
    std::vector<Headline> observed;
    for (const Dataset& dataset : datasets) {
        if (defaults.is_observable(dataset) && !is_complex(dataset.element))
            observed.push_back({dataset.name, dataset.name, "last(" + dataset.name + ", time)"});
    }
    return {.views = defaults.views,
            .headlines = observed,
            .leads_with_summary = defaults.is_stationary(),
            .derived = derived_datasets(run),
            .selectors = {{"component", run.components, "", 1},
                          {"trajectory", run.trajectories, run.trajectories > 1 ? "mean" : ""}},
            .frames = "frame_row",
            .frame_time = "frame_time",
            .frame_keys = {{"row", "frame_row"}, {"time", "frame_time"}},
            .indices = indices_of(datasets),
            .columns = {{"vortices", {"row", "component", "x", "y", "charge"}},
                        {"shown_vortices", {"x", "y"}},
                        {"norm", components},
                        {"chemical_potential", components},
                        {"angular_momentum", components},
                        {"energy_parts", energy_part_names()},
                        {"vortex_count", {"positive", "negative"}}},
            .symbols = {{"time", "t"},
                        {"frame_time", "t"},
                        {"field", "ψ"},
                        {"shown_field", "ψ"},
                        {"mean_field", "⟨ψ⟩"},
                        {"density", "|ψ|²"},
                        {"shown_density", "|ψ|²"},
                        {"momentum_density", "|φ|²"},
                        {"shown_momentum_density", "|φ|²"},
                        {"column_density", "∫|ψ|² dz"},
                        {"norm", "∫|ψ|²"},
                        {"energy", "E"},
                        {"energy_parts", "E"},
                        {"chemical_potential", "μ"},
                        {"angular_momentum", "Lz"},
                        {"residual_history", "residual"},
                        {"vortex_count", "vortices"},
                        {"g1", "g₁"},
                        {"g2", "g₂"},
                        {"g2_momentum", "g₂"}}};
}

}  // namespace orrery::gp
