#include "models/pulse/setup/setup.hpp"
#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

using Type = Layer::Type;
using Index = std::vector<std::string>;

constexpr const char *chosen = "polarisation", *faint = "#a0a4a8", *strong = "#0072b2";

class DefaultViews {
public:
    DefaultViews(const StoredRun& run, const Value& setup) : run_(run), elements_(setup.find("element")) {
        if (run.has("fluence")) add_beam();
        if (run.times > 1) add_pulse();
        if (run.has("band")) add_field();
        if (run.has("electron_density")) add_plasma();
        add_along_z();
        if (run.has("trial_field") && run.times > 1) add_coherence();
        add_elements();
    }

    std::vector<View> views;

private:
    View& add(const std::string& title, std::vector<Layer> layers, const std::string& link = "") {
        return views.emplace_back(
            View{.title = title, .page = page_, .link = link, .crop = true, .layers = std::move(layers)});
    }

    /// Empty if the element lacks that key.
    [[nodiscard]] std::string text_of(std::size_t element, const char* key) const {
        const Value* table = elements_ != nullptr && elements_->as<Value::List>() != nullptr
                                 ? elements_->find(std::to_string(element))
                                 : elements_;
        const Value* value = table != nullptr ? table->find(key) : nullptr;
        return value != nullptr && value->as<std::string>() != nullptr ? *value->as<std::string>() : "";
    }

    [[nodiscard]] std::vector<Layer> for_components(Layer layer, std::size_t place) const {
        std::vector<Layer> layers;
        for (std::size_t component = 0; component < run_.components; ++component) {
            layer.index[place] = std::to_string(component);
            if (run_.components == 2) layer.label = component == 0 ? "x" : "y";
            layers.push_back(layer);
        }
        return layers;
    }

    [[nodiscard]] std::vector<Layer> with_boundaries(Layer image, const std::string& axis) const {
        std::vector layers{std::move(image)};
        if (run_.elements > 1) layers.push_back({.type = Type::path, .data = axis + "_boundaries", .columns = {0, 1}});
        return layers;
    }

    static std::vector<Layer> over_input(const Layer& layer) {
        std::vector layers{layer, layer};
        layers[0].index = {"0", chosen};
        layers[0].label = "input";
        layers[0].colour = faint;
        layers[1].index = {at_frame, chosen};
        layers[1].label = "at z";
        layers[1].colour = strong;
        return layers;
    }

    void add_pulse() {
        Layer spectra{.type = Type::image,
                      .data = "spectral_density",
                      .index = {along, chosen},
                      .x = "wavelength",
                      .scale = Scale::db};
        Layer pulses{.type = Type::image, .data = "shown_power", .index = {along, chosen}, .scale = Scale::db};
        const auto spectrum = over_input({.data = "spectral_density", .x = "wavelength", .scale = Scale::db}),
                   pulse = over_input({.data = "shown_power"});
        page_ = "Evolution";
        add("Spectrum along z", with_boundaries(spectra, "wavelength"), "wavelength");
        add("Pulse along z", with_boundaries(pulses, "time"), "time");
        add("Spectrum", spectrum, "wavelength");
        add("Pulse", pulse, "time");

        page_ = "Phase";
        add("Spectrum", spectrum, "wavelength");
        add("Pulse", pulse, "time");
        add("Spectral phase, less the delay",
            for_components({.data = "spectral_phase", .index = {at_frame, ""}, .x = "wavelength"}, 1), "wavelength");
        add("Chirp", for_components({.data = "chirp", .index = {at_frame, ""}}, 1), "time");
        if (run_.components == 2) {
            page_ = "Polarisation";
            add("Pulse", for_components({.data = "shown_power", .index = {at_frame, ""}}, 1), "time").cell = {0, 0};
            add("Ellipse",
                {{.data = "ellipse", .label = "major axis", .index = {at_frame, "0"}},
                 {.data = "ellipse", .label = "ellipticity", .index = {at_frame, "1"}}},
                "time")
                .cell = {1, 0};
        }
        page_ = "Spectrogram";
        add(run_.has("fluence") ? "Spectrogram on the axis" : "Spectrogram",
            {{.type = Type::image, .data = "spectrogram", .index = {at_frame, chosen, "gate"}, .scale = Scale::db}});
        page_ = "Surfaces";
        spectra.type = pulses.type = Type::surface;
        add("Spectrum along z", {spectra});
        add("Pulse along z", {pulses});
    }

    void add_field() {
        page_ = "Field";
        std::vector<Layer> layers =
            for_components({.data = "real_field", .label = "field", .index = {at_frame, ""}}, 1);
        layers.push_back({.data = "envelope", .label = "envelope", .index = {at_frame, "0"}, .colour = faint});
        layers.push_back({.data = "envelope", .label = no_legend, .index = {at_frame, "1"}, .colour = faint});
        add(run_.has("fluence") ? "Field on the axis" : "Field", layers, "time").cell = {0, 0};
        add("Spectrum over the band",
            for_components(
                {.data = "band_density", .index = {at_frame, ""}, .x = "band_wavelength", .scale = Scale::db}, 1))
            .cell = {1, 0};
    }

    void add_plasma() {
        page_ = "Plasma";
        if (run_.has("fluence"))
            add("Electron density", {{.type = Type::image,
                                      .data = run_.has("r") ? "mirrored_electron_density" : "electron_density",
                                      .index = {run_.has("r") ? along : at_frame},
                                      .colour_map = Layer::ColourMap::heat}})
                .cell = {0, 1, 2, 1};
        add_against_z(run_.has("fluence") ? "Peak electron density" : "Electron density",
                      {{.data = "peak_electron_density"}})
            .cell = {0, 0};
        add_against_z(run_.has("fluence") ? "Peak intensity" : "Peak power",
                      {{.data = run_.has("fluence") ? "peak_intensity" : "peak_power"}})
            .cell = {1, 0};
    }

    /// Named elements are marked.
    View& add_against_z(const std::string& title, std::vector<Layer> layers) {
        std::size_t media = 0;
        for (std::size_t element = 0; element < run_.elements; ++element) media += has_length(element) ? 1 : 0;
        for (std::size_t element = 0; element < run_.elements && media > 1; ++element) {
            if (const std::string name = text_of(element, "name"); !name.empty() && has_length(element))
                layers.push_back(
                    {.type = Type::region, .data = "element_span", .label = name, .index = {std::to_string(element)}});
        }
        return add(title, layers, "z");
    }

    [[nodiscard]] bool has_length(std::size_t element) const {
        return text_of(element, "kind") != "filter" && text_of(element, "kind") != "lens";
    }

    void add_along_z() {
        page_ = "Along z";
        add_against_z("Energy", {{.data = "energy"}});
        add_against_z("Peak power", {{.data = "peak_power"}});
        if (run_.times > 1) add_against_z("Width", {{.data = "fwhm"}});
        add_against_z("B integral", {{.data = "b_integral"}});
    }

    void add_beam() {
        const bool is_radial = run_.has("r");
        const Index beam{run_.shapes.at("beam_field")[0] > 1 ? at_frame : "0", chosen};
        page_ = "Beam";
        add("Fluence", {{.type = Type::image,
                         .data = is_radial ? "mirrored_fluence" : "fluence",
                         .index = {is_radial ? along : at_frame},
                         // A filament is a thousand times as bright as the beam that feeds it.
                         .scale = is_radial && run_.has("electron_density") ? Scale::db : Scale::linear}});
        if (run_.times > 1)
            add(beam[0] == "0" ? "Intensity in the last row" : "Intensity",
                {{.type = Type::image, .data = "intensity", .index = beam}});
        std::vector<Layer> radii{{.data = "beam_radius", .label = is_radial ? "" : "x", .index = {along, "0"}}};
        if (!is_radial) radii.push_back({.data = "beam_radius", .label = "y", .index = {along, "1"}});
        add_against_z("Radius", radii);
        add_against_z("Peak intensity", {{.data = "peak_intensity"}});
        page_ = "Beam in 3-D";
        if (run_.times > 1)
            add("Intensity", {{.type = Type::isosurface,
                               .data = is_radial ? "revolved_intensity" : "intensity",
                               .index = beam,
                               .level = 0.1}});
    }

    void add_coherence() {
        constexpr std::size_t max_shots = 10;
        page_ = "Coherence";
        add("Coherence at the exit",
            for_components({.data = "coherence", .index = {""}, .x = "wavelength", .range = {0, 1.05}}, 0),
            "wavelength")
            .cell = {0, 0};
        std::vector<Layer> layers;
        for (std::size_t shot = 0; shot < std::min(run_.shapes.at("trial_field")[0], max_shots); ++shot)
            layers.push_back({.data = "trial_density",
                              .label = shot == 0 ? "single shots" : no_legend,
                              .index = {std::to_string(shot), chosen},
                              .x = "wavelength",
                              .scale = Scale::db,
                              .colour = faint});
        layers.push_back({.data = "mean_density",
                          .label = "mean",
                          .index = {chosen},
                          .x = "wavelength",
                          .scale = Scale::db,
                          .colour = strong});
        add("Spectrum at the exit", layers, "wavelength").cell = {1, 0};
    }

    void add_elements() {
        page_ = "Elements";
        std::vector<Layer> layers;
        for (std::size_t element = 0; element < run_.elements; ++element) {
            const std::string name = text_of(element, "name"), index = std::to_string(element);
            if (has_length(element))
                layers.push_back({.data = "shown_dispersion",
                                  .label = index + ": " + (name.empty() ? text_of(element, "kind") : name),
                                  .index = {index}});
        }
        if (layers.empty()) return;
        add("Dispersion", layers).cell = {0, 0, 2, 1};
        add("For the input pulse", {{.type = Type::table, .data = "figures"}}).cell = {2, 0};
    }

    const StoredRun& run_;
    const Value* elements_;
    std::string page_;
};

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const StoredRun run(datasets);
    std::vector<Derived> derived = pulse_datasets(run);
    if (run.times > 1) std::ranges::move(spectrogram_datasets(run), std::back_inserter(derived));
    if (run.has("fluence")) std::ranges::move(beam_datasets(run), std::back_inserter(derived));
    if (run.has("band")) std::ranges::move(field_datasets(run), std::back_inserter(derived));
    if (run.has("electron_density")) std::ranges::move(plasma_datasets(run), std::back_inserter(derived));
    const Index each{at_frame, chosen};
    return {.views = DefaultViews(run, setup).views,
            .derived = derived,
            .selectors = {{chosen, run.components, run.components == 2 ? "both polarisations" : "", 1},
                          {.name = "gate",
                           .count = run.times > 1 ? gate_count : 1,
                           .counts_from = 1,
                           .start = run.times > 1 ? gate_count / 2 : 0}},
            .frames = "z",
            .frame_time = "z",
            .frame_keys = {{"z", "z"}},
            .indices = {{"field", each}, {"spectrum", each}, {"power", each}},
            .columns = {{"figures",
                         {"D (s/m²)", "zero of D (m)", "L_D (m)", "L_NL (m)", "soliton order", "fission length (m)"}},
                        {"band", {"shortest", "longest"}},
                        {"steps", {"accepted", "rejected"}},
                        {"beam_centre", {"x", "y"}},
                        {"beam_radius", {"x", "y"}}},
            .symbols = {{"time", "T"},
                        {"spectrogram_time", "T"},
                        {"frequency", "ν"},
                        {"wavelength", "λ"},
                        {"spectrogram_wavelength", "λ"},
                        {"dispersion_wavelength", "λ"},
                        {"field", "A"},
                        {"shown_power", "power"},
                        {"spectral_density", "J/nm"},
                        {"trial_density", "J/nm"},
                        {"mean_density", "J/nm"},
                        {"spectral_phase", "phase"},
                        {"chirp", "ν − ν₀"},
                        {"ellipse", "angle"},
                        {"gate_width", "gate"},
                        {"shown_dispersion", "D"},
                        {"coherence", "|g₁₂|"},
                        {"peak_power", "power"},
                        {"fwhm", "FWHM"},
                        {"b_integral", "B"},
                        {"beam_radius", "radius"},
                        {"peak_intensity", "intensity"},
                        {"mirrored_r", "r"},
                        {"plasma_r", "r"},
                        {"mirrored_fluence", "fluence"},
                        {"real_field", "field"},
                        {"envelope", "field"},
                        {"band_frequency", "ν"},
                        {"band_wavelength", "λ"},
                        {"band_density", "J/nm"},
                        {"electron_density", "electrons"},
                        {"peak_electron_density", "electrons"},
                        {"mirrored_electron_density", "electrons"},
                        {"revolved_x", "x"},
                        {"revolved_y", "y"},
                        {"revolved_intensity", "intensity"}},
            .occupied = occupied_range};
}

}  // namespace orrery::pulse
