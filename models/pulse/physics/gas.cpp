#include "models/pulse/physics/gas.hpp"

#include <fmt/format.h>

#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/physics/reading.hpp"
#include "models/pulse/physics/sellmeier.hpp"

namespace orrery::pulse {
namespace {

/// The first zero of J₀.
constexpr double mode_constant = 2.404825557695773;

/// χ is of Börzsönyi et al. (2008), and for oxygen of Zhang et al. (2008). n₂ is of Lehmeier et al. (1985), and for
/// oxygen of Zahedpour et al. (2015).
struct Species {
    std::string_view name;
    std::array<double, 2> b, c;  ///< Of χ, in 1e-8 and µm².
    double n2, potential;        ///< In 1e-24 m²/W and eV.
    std::optional<Rotor> rotor;
};

// clang-format off
constexpr std::array<Species, 7> all_species{{
    {"helium",   {4977.77, 1856.94},    {28.54e-6, 7.76e-3},     0.383, 24.587},
    {"neon",     {9154.48, 4018.63},    {656.97e-6, 5.728e-3},   0.689, 21.565},
    {"argon",    {20332.29, 34458.31},  {206.12e-6, 8.066e-3},   8.99,  15.760},
    {"krypton",  {26102.88, 56946.82},  {2.01e-6, 10.043e-3},    24.5,  14.000},
    {"xenon",    {103701.61, 31228.61}, {12750e-6, 0.561e-3},    72.0,  12.130},
    {"nitrogen", {39209.95, 18806.48},  {1146.24e-6, 13.476e-3}, 8.07,  15.581, Rotor{199.0, 5.74e-4, 6.7e-31, {2, 1}}},
    {"oxygen",   {25028.3, 27277.3},    {0, 13.2626e-3},         8.58,  12.070, Rotor{144.0, 0, 10.2e-31, {0, 1}}}}};
// clang-format on

/// Each with its share. Only the last one ionises.
std::vector<std::pair<Species, double>> mixture_named(std::string_view name) {
    const auto named = [](std::string_view one) { return *std::ranges::find(all_species, one, &Species::name); };
    if (name == "air") return {{named("nitrogen"), 0.79}, {named("oxygen"), 0.21}};
    return {{named(name), 1}};
}

/// At the entrance and at the exit.
std::pair<double, double> read_pressures(const Setting& key, bool is_capillary) {
    if (!key.is_list) return {key.number(), key.number()};
    if (!is_capillary) key.refuse("a free gas has one pressure", R"(Give one, or set kind = "capillary" for a flow.)");
    if (key.items.size() != 2) key.refuse("this takes one pressure, or two for a flow", "Give one or two.");
    return {key.items[0].number(), key.items[1].number()};
}

}  // namespace

double Gas::Bore::loss(double omega) const {
    const double contrast = squared(cladding_index);
    return squared(mode_constant * light_speed / omega) * (contrast + 1) /
           (std::pow(radius, 3) * std::sqrt(contrast - 1));
}

Gas::Gas(const Setting& keys, bool is_capillary) {
    const std::string user = is_capillary ? "A capillary" : "A gas", name = required(keys["gas"], user).text();
    const double temperature = number_or(keys["temperature"], 293.15),
                 eta_a_pascal = 1 / (boltzmann * temperature * molecules);
    const auto [first, last] = read_pressures(keys["pressure"], is_capillary);
    highest_pressure = std::max(first, last);
    density = first == last
                  ? Real(eta_a_pascal * first)
                  : sqrt(squared(eta_a_pascal * first) * (1 - progress()) + squared(eta_a_pascal * last) * progress());

    Sellmeier refractivity{.name = name, .shortest = 0.15, .longest = 5, .constant = 0};
    Rotation rotors{.temperature = temperature};
    for (const auto& [species, share] : mixture_named(name)) {
        for (const double b : species.b) refractivity.b.push_back(share * 1e-8 * b / 2);
        refractivity.c.insert(refractivity.c.end(), species.c.begin(), species.c.end());
        n2 += share * 1e-24 * species.n2;
        potential = species.potential * electron_charge;
        ionising_share = share;
        if (species.rotor) rotors.rotors.emplace_back(*species.rotor, share * molecules);
    }
    empty = filling = refractivity.of_gas();

    if (is_capillary) {
        bore = {required(keys["radius"], user).number(), keys["cladding_index"].number(), keys["mode_loss"].flag()};
        if (bore->cladding_index <= 1)
            keys["cladding_index"].refuse("the wall's index is not above 1", "Silica has 1.45.");
    }
    empty.within = [size = bore ? squared(mode_constant / bore->radius) * light_speed / 2 : 0](double omega) {
        return Jet{-size / omega, size / squared(omega), -2 * size / std::pow(omega, 3)};
    };

    const Setting& raman = keys["raman"];
    const std::string response = raman.is_text() ? raman.text() : "";
    if (raman.given && response != "none" && (response != "rotational" || rotors.rotors.empty()))
        raman.refuse(name + " has no such response",
                     rotors.rotors.empty() ? "Remove this." : R"(Use "rotational" or "none".)");
    if (keys["dephasing_time"].given) rotors.dephasing_time = keys["dephasing_time"].number();
    if (response != "none" && !rotors.rotors.empty()) {
        rotation = rotors;
    } else {
        forbid(keys, {"dephasing_time"}, "this has no use without a rotational response", "Remove it.");
    }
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
