#include "models/pulse/materials/sellmeier.hpp"

#include <fmt/format.h>

#include <cmath>

#include "models/pulse/physics/constants.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {

Jet raised(Jet base, double exponent) {
    const double value = std::pow(base.value, exponent), rate = base.slope / base.value;
    return {value, exponent * value * rate,
            exponent * value * ((exponent - 1) * rate * rate + base.curvature / base.value)};
}

Jet Sellmeier::operator()(double omega) const {
    const double scale = std::pow(omega_of(micrometre), -2), tail = infrared / (scale * omega * omega);
    Jet sum{constant - tail, 2 * tail / omega, -6 * tail / (omega * omega)};
    for (std::size_t k = 0; k < b.size(); ++k) {
        const double a = c[k] * scale, pole = 1 / (1 - a * omega * omega);
        sum.value += b[k] * pole;
        sum.slope += b[k] * 2 * a * omega * pole * pole;
        sum.curvature += b[k] * 2 * a * pole * pole * (4 * pole - 3);
    }
    return sum;
}

Dispersion Sellmeier::dispersion(const std::function<Jet(double)>& index) const {
    return {name, omega_of(longest * micrometre), omega_of(shortest * micrometre), [index](double omega) {
                const Jet n = index(omega);
                return Jet{n.value * omega / light_speed, (n.value + omega * n.slope) / light_speed,
                           (2 * n.slope + omega * n.curvature) / light_speed};
            }};
}

Dispersion Sellmeier::of_solid() const {
    return dispersion([*this](double omega) { return raised((*this)(omega), 0.5); });
}

Sellmeier read_sellmeier(const Setting& key) {
    const auto numbers = [&](const char* name) {
        if (!key[name].given)
            key[name].refuse("this key is missing", "A material of your own needs `b`, `c` and `range`.");
        std::vector<double> values;
        for (const Setting& item : key[name].items) values.push_back(item.number());
        return values;
    };
    const std::vector<double> range = numbers("range");
    if (range.size() != 2 || range[0] >= range[1])
        key["range"].refuse("this is not a valid range",
                            R"(Give the shortest and the longest wavelength: ["0.3 um", "2 um"].)");
    Sellmeier own{"the material", numbers("b"), numbers("c"), range[0] / micrometre, range[1] / micrometre};
    if (own.b.size() != own.c.size())
        key["c"].refuse(fmt::format("`b` has {} terms and `c` {}", own.b.size(), own.c.size()),
                        "Give the same number of each.");
    for (const double c : own.c) {
        if (c >= squared(own.shortest) && c <= squared(own.longest))
            key["range"].refuse(fmt::format("the index has a pole at {:.4g} µm, inside the range", std::sqrt(c)),
                                "Narrow the range. `c` is in µm².");
    }
    for (const double wavelength : range) {
        if (!(own(omega_of(wavelength)).value > 0))
            key["range"].refuse("n² is not positive at " + format_quantity(wavelength, "m"), "Narrow the range.");
    }
    return own;
}

}  // namespace orrery::pulse
