#include "models/pulse/physics/material.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/pulse/physics/constants.hpp"
#include "models/pulse/physics/sellmeier.hpp"
#include "models/units.hpp"

namespace orrery::pulse {
namespace {

// clang-format off
const std::vector<Sellmeier>& known_materials() {
    static const std::vector<Sellmeier> all{
        {"fused-silica", {0.6961663, 0.4079426, 0.8974794}, {squared(0.0684043), squared(0.1162414), squared(9.896161)}, 0.21, 3.71},
        {"bk7", {1.03961212, 0.231792344, 1.01046945}, {0.00600069867, 0.0200179144, 103.560653}, 0.3, 2.5},
        {"sf11", {1.73759695, 0.313747346, 1.89878101}, {0.013188707, 0.0623068142, 155.23629}, 0.37, 2.5},
        {"caf2", {0.443749998, 0.444930066, 0.150133991, 8.85319946}, {0.00178027854, 0.00788536061, 0.0124119491, 2752.28175}, 0.14, 2.3},
        {"sapphire", {1.4313493, 0.65054713, 5.3414021}, {squared(0.0726631), squared(0.1193242), squared(18.028251)}, 0.2, 5},
        {"yag", {2.282, 3.27644}, {0.01185, 282.734}, 0.4, 5},
        {"air", {0.05792105 / 238.0185, 0.00167917 / 57.362}, {1 / 238.0185, 1 / 57.362}, 0.23, 1.69},
        {"vacuum", {}, {}, 1e-12, 1e18}};
    return all;
}
// clang-format on

/// `value` gives β, or β'' if `is_curvature`, from a row's wavelength and value.
Dispersion joined_in_omega(const Setting& key, std::vector<std::string>& notes, bool is_curvature,
                           double (*value)(double, double)) {
    const Curve curve = wavelength_curve(key, notes, 4);
    std::vector<double> omegas, values;
    for (std::size_t k = curve.x.size(); k-- > 0;) {
        omegas.push_back(omega_of(curve.x[k]));
        values.push_back(value(curve.x[k], curve.columns[0][k]));
    }
    const Spline spline(omegas, values);
    return {key.file.empty() ? "the curve `" + key.name + "`" : key.file, omegas.front(), omegas.back(),
            is_curvature ? spline.integral().integral() : spline};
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
    for (const Sellmeier& known : known_materials()) names.push_back(known.name);
    return names;
}

Material material_named(const std::string& name) {
    const Sellmeier& known = *std::ranges::find(known_materials(), name, &Sellmeier::name);
    const Dispersion dispersion = name == "air" ? known.of_gas() : known.of_solid();
    return name == "fused-silica" ? Material{dispersion, 2.7e-20, "blow-wood"} : Material{dispersion};
}

Material read_material(const Setting& key) {
    if (key.is_text() ? std::ranges::count(material_names(), key.text()) == 0 : key["o"].given || key["e"].given)
        key.refuse("this material is birefringent",
                   R"(Set kind = "crystal", or use one of: )" + joined(material_names()) + ".");
    return key.is_text() ? material_named(key.text()) : Material{read_sellmeier(key).of_solid()};
}

Dispersion dispersion_of_index(const Setting& key, std::vector<std::string>& notes) {
    return joined_in_omega(key, notes, false, [](double wavelength, double n) { return 2 * pi * n / wavelength; });
}

Dispersion dispersion_of_d(const Setting& key, std::vector<std::string>& notes) {
    return joined_in_omega(key, notes, true,
                           [](double wavelength, double d) { return -wavelength * d / omega_of(wavelength); });
}

}  // namespace orrery::pulse
