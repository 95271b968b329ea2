#include "models/pulse/physics/material.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/pulse/physics/constants.hpp"
#include "models/units.hpp"

namespace orrery::pulse {
namespace {

constexpr double micrometre = 1e-6;

/// n², or for a gas n, is 1 + Σ B λ²/(λ² − C), with λ in µm.
struct Sellmeier {
    std::string name;
    std::vector<double> b, c;
    double shortest, longest;
    bool is_gas = false;

    /// As a function of ω.
    [[nodiscard]] Jet index(double omega) const {
        const double scale = std::pow(omega_of(micrometre), -2);
        Jet sum{1};
        for (std::size_t k = 0; k < b.size(); ++k) {
            const double a = c[k] * scale, pole = 1 / (1 - a * omega * omega);
            sum.value += b[k] * pole;
            sum.slope += b[k] * 2 * a * omega * pole * pole;
            sum.curvature += b[k] * 2 * a * pole * pole * (4 * pole - 3);
        }
        if (is_gas) return sum;
        const double n = std::sqrt(sum.value), slope = sum.slope / (2 * n);
        return {n, slope, (sum.curvature / 2 - slope * slope) / n};
    }

    [[nodiscard]] Dispersion dispersion() const {
        return {name, omega_of(longest * micrometre), omega_of(shortest * micrometre), [*this](double omega) {
                    const Jet n = index(omega);
                    return Jet{n.value * omega / light_speed, (n.value + omega * n.slope) / light_speed,
                               (2 * n.slope + omega * n.curvature) / light_speed};
                }};
    }
};

constexpr double squared(double x) {
    return x * x;
}

// clang-format off
const std::vector<Sellmeier>& known_materials() {
    static const std::vector<Sellmeier> all{
        {"fused-silica", {0.6961663, 0.4079426, 0.8974794}, {squared(0.0684043), squared(0.1162414), squared(9.896161)}, 0.21, 3.71},
        {"bk7", {1.03961212, 0.231792344, 1.01046945}, {0.00600069867, 0.0200179144, 103.560653}, 0.3, 2.5},
        {"sf11", {1.73759695, 0.313747346, 1.89878101}, {0.013188707, 0.0623068142, 155.23629}, 0.37, 2.5},
        {"caf2", {0.443749998, 0.444930066, 0.150133991, 8.85319946}, {0.00178027854, 0.00788536061, 0.0124119491, 2752.28175}, 0.14, 2.3},
        {"sapphire", {1.4313493, 0.65054713, 5.3414021}, {squared(0.0726631), squared(0.1193242), squared(18.028251)}, 0.2, 5},
        {"yag", {2.282, 3.27644}, {0.01185, 282.734}, 0.4, 5},
        {"air", {0.05792105 / 238.0185, 0.00167917 / 57.362}, {1 / 238.0185, 1 / 57.362}, 0.23, 1.69, true},
        {"vacuum", {}, {}, 1e-12, 1e18}};
    return all;
}
// clang-format on

Sellmeier read_sellmeier(const Setting& key) {
    const auto numbers = [&](const char* name) {
        std::vector<double> values;
        for (const Setting& item : key[name].items) values.push_back(item.number());
        return values;
    };
    const std::vector<double> range = numbers("range");
    if (range.size() != 2 || range[0] >= range[1])
        key["range"].refuse("this is no range", R"(Give the shortest and the longest wavelength: ["0.3 um", "2 um"].)");
    Sellmeier own{"the material", numbers("b"), numbers("c"), range[0] / micrometre, range[1] / micrometre};
    if (own.b.size() != own.c.size())
        key["c"].refuse(fmt::format("`b` has {} terms and `c` {}", own.b.size(), own.c.size()),
                        "Give as many of each.");
    for (const double c : own.c) {
        if (c >= squared(own.shortest) && c <= squared(own.longest))
            key["range"].refuse(fmt::format("the index has a pole at {:.4g} µm, inside the range", std::sqrt(c)),
                                "Narrow the range. `c` is in µm².");
    }
    for (const double wavelength : range) {
        if (!(own.index(omega_of(wavelength)).value > 0))
            key["range"].refuse("n² is not positive at " + format_quantity(wavelength, "m"), "Narrow the range.");
    }
    return own;
}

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
    const Dispersion dispersion = std::ranges::find(known_materials(), name, &Sellmeier::name)->dispersion();
    return name == "fused-silica" ? Material{dispersion, 2.7e-20, "blow-wood"} : Material{dispersion};
}

Material read_material(const Setting& key) {
    return key.is_text() ? material_named(key.text()) : Material{read_sellmeier(key).dispersion()};
}

Dispersion dispersion_of_index(const Setting& key, std::vector<std::string>& notes) {
    return joined_in_omega(key, notes, false, [](double wavelength, double n) { return 2 * pi * n / wavelength; });
}

Dispersion dispersion_of_d(const Setting& key, std::vector<std::string>& notes) {
    return joined_in_omega(key, notes, true,
                           [](double wavelength, double d) { return -wavelength * d / omega_of(wavelength); });
}

}  // namespace orrery::pulse
