#include "models/pulse/results/recorder.hpp"

namespace orrery::pulse {

std::vector<Dataset> declare_datasets(const Setup& setup, const TimeGrid& grid, Precision precision) {
    using enum ElementType;
    const Transverse& plane = setup.transverse;
    const std::size_t n = grid.points, rows = setup.rows(), p = setup.components, elements = setup.chain.size();
    const ElementType field = complex_element(precision);
    std::vector<Dataset> all{
        {"time", float64, {n}, {}, "s"},
        {"frequency", float64, {n}, {}, "Hz"},
        {"wavelength", float64, {n}, {}, "m"},
        {"z", float64, {rows}, {}, "m"},
        {"element", int64, {rows}, {"z"}},
        {"field", field, {rows, p, n}, {"z", "", "time"}, plane.exists() ? "√W/m" : "√W"},
        {"spectrum", float64, {rows, p, n}, {"z", "", "frequency"}, "J/Hz"},
        {"exit_spectrum", float64, {n}, {"wavelength"}, "J/m"},
        {"energy", float64, {rows}, {"z"}, "J"},
        {"photons", float64, {rows}, {"z"}},
        {"peak_power", float64, {rows}, {"z"}, "W"},
        {"fwhm", float64, {rows}, {"z"}, "s"},
        {"b_integral", float64, {rows}, {"z"}, "rad"},
        {.name = "steps", .element = int64, .shape = {elements, 2}, .diagnostic = true},
        {"dispersion_wavelength", float64, {Figures::curve_points}, {}, "m"},
        {"dispersion", float64, {elements, Figures::curve_points}, {"", "dispersion_wavelength"}, "s/m^2"},
        {"figures", float64, {elements, Figures::columns}}};
    if (setup.shots > 1) {
        all.insert(all.end(), {{"coherence", float64, {p, n}, {"", "frequency"}},
                               {"mean_spectrum", float64, {p, n}, {"", "frequency"}, "J/Hz"},
                               {.name = "mean_coherence", .shape = {1}, .scalar = true},
                               {"trial_field", field, {setup.shots, p, n}, {"", "", "time"}, "√W"}});
    }
    if (setup.has(&Medium::band)) all.push_back({"band", float64, {elements, 2}, {}, "m"});
    if (setup.has(&Medium::crystal))
        all.insert(all.end(), {{"crystal_theta", float64, {elements}, {}, "rad"},
                               {"poling_period", float64, {elements}, {}, "m"}});
    Dataset electrons{"electron_density", float64, {rows}, {"z"}, "1/m^3"};
    if (!plane.exists()) {
        if (setup.has(&Medium::ionisation)) all.push_back(electrons);
        return all;
    }

    Dataset fluence{"fluence", float64, {rows}, {"z"}, "J/m^2"};
    Dataset beam{"beam_field", field, {plane.saves_all ? rows : 1, p}, {plane.saves_all ? "z" : "", ""}, "√W/m"};
    using Axes = std::vector<std::pair<std::string, std::size_t>>;
    for (const auto& [name, points] : plane.geometry == Geometry::radial
                                          ? Axes{{"r", plane.columns}}
                                          : Axes{{"y", plane.rows}, {"x", plane.columns}}) {
        all.push_back({name, float64, {points}, {}, "m"});
        for (Dataset* dataset : {&fluence, &electrons, &beam}) {
            dataset->shape.push_back(points);
            dataset->scales.push_back(name);
        }
    }
    beam.shape.push_back(n);
    beam.scales.emplace_back("time");
    all.insert(
        all.end(),
        {{"power", float64, {rows, p, n}, {"z", "", "time"}, "W"},
         fluence,
         {.name = "beam_centre", .shape = {rows, 2}, .scales = {"z"}, .units = "m", .magnitude = plane.width / 2},
         {"beam_radius", float64, {rows, 2}, {"z"}, "m"},
         {"peak_intensity", float64, {rows}, {"z"}, "W/m^2"},
         beam});
    if (setup.has(&Medium::ionisation)) all.push_back(electrons);
    return all;
}

}  // namespace orrery::pulse
