#include "models/pulse/materials/gas.hpp"

#include <fmt/format.h>

#include "models/pulse/materials/gas_index.hpp"
#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/reading.hpp"

namespace orrery::pulse {
namespace {

/// The first zero of J₀.
constexpr double mode_constant = 2.404825557695773;

/// n₂ is from Lehmeier et al. (1985), and for oxygen from Zahedpour et al. (2015).
struct Species {
    std::string_view name;
    double n2, potential;                            ///< In 1e-24 m²/W and eV.
    double critical_temperature, critical_pressure;  ///< In K and Pa.
    std::optional<Rotor> rotor;

    /// B/RT in 1/Pa, for the second virial coefficient B of corresponding states.
    [[nodiscard]] double virial(double temperature) const {
        const double reduced = temperature / critical_temperature;
        return (0.083 - 0.422 / std::pow(reduced, 1.6)) / (reduced * critical_pressure);
    }
};

// clang-format off
constexpr std::array<Species, 7> all_species{{
    {"helium",   0.383, 24.587, 5.2, 2.3e5},
    {"neon",     0.689, 21.565, 44,  27e5},
    {"argon",    8.99,  15.760, 151, 49e5},
    {"krypton",  24.5,  14.000, 209, 55e5},
    {"xenon",    72.0,  12.130, 290, 58e5},
    {"nitrogen", 8.07,  15.581, 126, 34e5, Rotor{199.0, 5.74e-4, 6.7e-31, {2, 1}}},
    {"oxygen",   8.58,  12.070, 155, 50e5, Rotor{144.0, 0, 10.2e-31, {0, 1}}}}};
// clang-format on

/// The species and their fractions. Only the last one ionises.
std::vector<std::pair<Species, double>> mixture_named(std::string_view name) {
    const auto named = [](std::string_view one) { return *std::ranges::find(all_species, one, &Species::name); };
    if (name == "air") return {{named("nitrogen"), 0.79}, {named("oxygen"), 0.21}};
    return {{named(name), 1}};
}

/// At the entrance and at the exit.
std::pair<double, double> read_pressures(const Setting& key, bool is_capillary) {
    if (!key.is_list) return {key.number(), key.number()};
    if (!is_capillary)
        key.refuse("a free gas has one pressure", R"(Give one, or set kind = "capillary" for a gradient.)");
    if (key.items.size() != 2) key.refuse("this takes one pressure, or two for a gradient", "Give one or two.");
    return {key.items[0].number(), key.items[1].number()};
}

const char* user_of(bool is_capillary) {
    return is_capillary ? "A capillary" : "A gas";
}

}  // namespace

double Gas::Bore::loss(double omega) const {
    const double contrast = squared(cladding_index);
    return squared(mode_constant * light_speed / omega) * (contrast + 1) /
           (std::pow(radius, 3) * std::sqrt(contrast - 1));
}

Gas::Gas(const std::string& name, double temperature, std::pair<double, double> pressures)
    : filling{name, 0, HUGE_VAL}, highest_pressure(std::max(pressures.first, pressures.second)) {
    const double eta_per_pascal = 1 / (boltzmann * temperature * molecules), first = eta_per_pascal * pressures.first,
                 last = eta_per_pascal * pressures.second;
    density = first == last ? Real(first) : sqrt(squared(first) * (1 - progress()) + squared(last) * progress());

    std::vector<std::pair<Dispersion, double>> parts;
    Rotation rotors{.temperature = temperature};
    for (const auto& [species, fraction] : mixture_named(name)) {
        const Dispersion& part = parts.emplace_back(refraction_of(species.name), fraction).first;
        filling.low = std::max(filling.low, part.low);
        filling.high = std::min(filling.high, part.high);
        n2 += fraction * 1e-24 * species.n2;
        excess_density -= fraction * species.virial(temperature) * highest_pressure;
        potential = species.potential * electron_charge;
        ionising_share = fraction;
        if (species.rotor) rotors.rotors.emplace_back(*species.rotor, fraction * molecules);
    }
    filling.within = [parts](double omega) {
        Jet sum;
        for (const auto& [part, fraction] : parts) {
            const Jet own = part.within(omega);
            sum = {sum.value + fraction * own.value, sum.slope + fraction * own.slope,
                   sum.curvature + fraction * own.curvature};
        }
        return sum;
    };
    empty = filling;
    if (!rotors.rotors.empty()) rotation = rotors;
}

Gas::Gas(const Setting& keys, bool is_capillary)
    : Gas(required(keys["gas"], user_of(is_capillary)).text(), number_or(keys["temperature"], 293.15),
          read_pressures(keys["pressure"], is_capillary)) {
    if (is_capillary) {
        bore = {required(keys["radius"], user_of(true)).number(), keys["cladding_index"].number(),
                keys["mode_loss"].flag()};
        if (bore->cladding_index <= 1)
            keys["cladding_index"].refuse("the wall's index is not above 1", "Silica has 1.45.");
    }
    empty.within = [size = bore ? squared(mode_constant / bore->radius) * light_speed / 2 : 0](double omega) {
        return Jet{-size / omega, size / squared(omega), -2 * size / std::pow(omega, 3)};
    };

    const Setting& raman = keys["raman"];
    const std::string response = raman.is_text() ? raman.text() : "";
    if (raman.given && response != "none" && (response != "rotational" || !rotation))
        raman.refuse(filling.name + " has no such response",
                     rotation ? R"(Use "rotational" or "none".)" : "Remove this.");
    if (response == "none") rotation.reset();
    if (!rotation) forbid(keys, {"dephasing_time"}, "this has no effect without a rotational response", "Remove it.");
    if (keys["dephasing_time"].given) rotation->dephasing_time = keys["dephasing_time"].number();
}

Gas Gas::standard_air() {
    return {"air", 288.15, {101325, 101325}};
}

double Gas::effective_n2(double t0) const {
    // The molecules follow longer pulses adiabatically.
    constexpr double adiabatic = 0.5e-12;
    constexpr std::size_t samples = 400;
    double delayed = 0;
    if (rotation && t0 > 0) {
        const double step = 4 * std::min(t0, adiabatic) / samples;
        const std::vector<double> response = rotation->undamped(step, samples);
        for (std::size_t j = 0; j < samples; ++j)
            delayed += response[j] * step * std::exp(-squared(4 * as_real(j) / samples) / 2);
    }
    return Profiles(density).most(0) * (n2 + delayed / (2 * squared(epsilon0) * light_speed));
}

Material Gas::at(double eta) const {
    Material material{filling};
    material.dispersion.within = [eta, added = filling.within](double omega) {
        const Jet beta = added(omega);
        return Jet{omega / light_speed + eta * beta.value, 1 / light_speed + eta * beta.slope, eta * beta.curvature};
    };
    return material;
}

std::vector<std::string> gas_names() {
    std::vector<std::string> names;
    for (const Species& species : all_species) names.emplace_back(species.name);
    names.emplace_back("air");
    return names;
}

}  // namespace orrery::pulse
