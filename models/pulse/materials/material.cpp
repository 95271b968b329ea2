#include "models/pulse/materials/material.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/pulse/materials/sellmeier.hpp"
#include "models/pulse/materials/smoothing.hpp"
#include "models/pulse/physics/constants.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// The sources are in docs/pulse.md.
struct BuiltInMaterial {
    Sellmeier index;
    double n2;  ///< In 1e-20 m²/W. For air, electronic only: `choose_automatic_settings` adds the rotational part.
};

// clang-format off
const std::vector<BuiltInMaterial>& built_in_materials() {
    static const std::vector<BuiltInMaterial> all{
        {{"fused-silica", {0.6961663, 0.4079426, 0.8974794}, {squared(0.0684043), squared(0.1162414), squared(9.896161)}, 0.21, 3.71}, 2.7},
        {{"bk7", {1.03961212, 0.231792344, 1.01046945}, {0.00600069867, 0.0200179144, 103.560653}, 0.3, 2.5}, 3.62},
        {{"sf11", {1.73759695, 0.313747346, 1.89878101}, {0.013188707, 0.0623068142, 155.23629}, 0.37, 2.5}, 22},
        {{"caf2", {0.443749998, 0.444930066, 0.150133991, 8.85319946}, {0.00178027854, 0.00788536061, 0.0124119491, 2752.28175}, 0.14, 2.3}, 1.26},
        {{"sapphire", {1.4313493, 0.65054713, 5.3414021}, {squared(0.0726631), squared(0.1193242), squared(18.028251)}, 0.2, 5}, 2.9},
        {{"yag", {2.282, 3.27644}, {0.01185, 282.734}, 0.4, 5}, 6.23},
        {{"air", {0.05792105 / 238.0185, 0.00167917 / 57.362}, {1 / 238.0185, 1 / 57.362}, 0.23, 1.69}, 7.85e-4},
        {{"vacuum", {}, {}, 1e-12, 1e18}, 0}};
    return all;
}
// clang-format on

/// A spline in ω through `value(wavelength, cell)` of each row.
Spline joined_in_omega(const std::vector<double>& wavelengths, const std::vector<double>& cells,
                       double (*value)(double, double)) {
    std::vector<double> omegas, values;
    for (std::size_t k = wavelengths.size(); k-- > 0;) {
        omegas.push_back(omega_of(wavelengths[k]));
        values.push_back(value(wavelengths[k], cells[k]));
    }
    return {omegas, values};
}

Dispersion over_rows(const Setting& key, const Curve& curve, const Spline& beta) {
    return {key.file.empty() ? "the curve `" + key.name + "`" : key.file, omega_of(curve.x.back()),
            omega_of(curve.x.front()), beta};
}

}  // namespace

Jet Dispersion::operator()(double omega) const {
    if (covers(omega)) return within(omega);
    const double end = std::clamp(omega, low, high);
    const Jet there = within(end);
    return {there.value + there.slope * (omega - end), there.slope};
}

std::string Dispersion::with_range() const {
    return fmt::format("{} ({} to {})", name, format_quantity(wavelength_of(high), "m"),
                       format_quantity(wavelength_of(low), "m"));
}

double Material::index(double omega) const {
    const double known = std::clamp(omega, dispersion.low, dispersion.high);
    return dispersion(known).value * light_speed / known;
}

std::vector<std::string> material_names() {
    std::vector<std::string> names;
    for (const BuiltInMaterial& known : built_in_materials()) names.push_back(known.index.name);
    return names;
}

Material material_named(const std::string& name) {
    const BuiltInMaterial& known =
        *std::ranges::find(built_in_materials(), name, [](const BuiltInMaterial& one) { return one.index.name; });
    return {name == "air" ? known.index.of_gas() : known.index.of_solid(), 1e-20 * known.n2,
            name == "fused-silica" ? "blow-wood" : "none"};
}

Material read_material(const Setting& key) {
    if (key.is_text() ? std::ranges::count(material_names(), key.text()) == 0 : key["o"].given || key["e"].given)
        key.refuse("this material is birefringent",
                   R"(Set kind = "crystal", or use one of: )" + joined(material_names()) + ".");
    return key.is_text() ? material_named(key.text()) : Material{read_sellmeier(key).of_solid()};
}

Dispersion dispersion_of_index(const Setting& key, std::vector<std::string>& notes) {
    const Curve curve = wavelength_curve(key, notes, 4);
    const auto beta_of = [&](const std::vector<double>& indices) {
        return joined_in_omega(curve.x, indices, [](double wavelength, double n) { return 2 * pi * n / wavelength; });
    };
    // On a logarithmic scale, the resonances lie about equally far beyond both ends.
    std::vector<double> logarithms;
    for (const double wavelength : curve.x) logarithms.push_back(std::log(wavelength));
    const std::optional<Smoothed> smooth = smoothed(logarithms, curve.columns[0]);
    if (!smooth) return over_rows(key, curve, beta_of(curve.columns[0]));

    notes.push_back(fmt::format("{}: smoothed away {:.2g} r.m.s. of rounding or noise, with a polynomial of degree {}",
                                key.place.key, smooth->noise, smooth->errors.size() - 1));
    std::vector<double> spread(curve.x.size());
    for (const std::vector<double>& error : smooth->errors) {
        const Spline beta = beta_of(error);
        for (std::size_t k = 0; k < spread.size(); ++k)
            spread[k] = std::hypot(spread[k], beta(omega_of(curve.x[k])).curvature);
    }
    Dispersion dispersion = over_rows(key, curve, beta_of(smooth->values));
    dispersion.uncertainty = [wavelengths = curve.x, spread](double omega) {
        return spread[interval_of(wavelengths, wavelength_of(omega))];
    };
    return dispersion;
}

Dispersion dispersion_of_d(const Setting& key, std::vector<std::string>& notes) {
    const Curve curve = wavelength_curve(key, notes, 4);
    const Spline curvature = joined_in_omega(
        curve.x, curve.columns[0], [](double wavelength, double d) { return -wavelength * d / omega_of(wavelength); });
    return over_rows(key, curve, curvature.integral().integral());
}

}  // namespace orrery::pulse
