#include "models/pulse/physics/ionisation.hpp"

#include <fmt/format.h>

#include "models/pulse/physics/reading.hpp"

namespace orrery::pulse {
namespace {

constexpr double hartree = 27.211386246 * electron_charge, atomic_field = 5.14220674763e11,
                 atomic_time = 2.4188843266e-17;

/// Of Ammosov, Delone and Krainov, with v = s² and s = |E|/κ³.
RateLaw tunnelling_rate(double potential, double index, bool resolves_carrier) {
    const double kappa = std::sqrt(2 * potential / hartree), n = 1 / kappa;
    const double size = potential / hartree / atomic_time * std::pow(4, n) / (n * std::tgamma(n + 1) * std::tgamma(n));
    RateLaw law{.scale = 2 / (epsilon0 * light_speed * index * squared(std::pow(kappa, 3) * atomic_field)),
                .offset = std::log(size) + (2 * n - 1) * std::numbers::ln2,
                .power = 0.5 - n,
                .barrier = 2.0 / 3,
                .least = 1e-6};
    if (!resolves_carrier) {  // The mean over a cycle is √(3s/π) of the peak.
        law.offset += std::log(3 / pi) / 2;
        law.power += 0.25;
    }
    return law;
}

/// σ I^K, with v = 1 where it takes a femtosecond.
RateLaw multiphoton_rate(double cross_section, double photons) {
    constexpr double femtosecond = 1e-15;
    return {.scale = std::exp((std::log(cross_section) + std::log(femtosecond)) / photons),
            .offset = -std::log(femtosecond),
            .power = photons,
            .least = 1e-30};
}

}  // namespace

Ionisation::Ionisation(const Setting& keys, const std::optional<Gas>& gas, double omega, double index,
                       bool resolves_carrier)
    : is_tunnelling(required(keys["model"], "Ionisation").text() == "adk"),
      collision_rate(1 / number_or(keys["collision_time"], HUGE_VAL)) {
    const char* solid = "The ionisation of a solid";
    potential = gas ? number_or(keys["potential"], gas->potential) : required(keys["potential"], solid).number();
    if (potential < 0.05 * electron_charge || potential > 1e4 * electron_charge)
        keys["potential"].refuse(fmt::format("{:.3g} eV is no ionisation potential", potential / electron_charge),
                                 R"(Give its unit, as in "9 eV".)");
    neutrals = gas && !keys["density"].given ? gas->density * (gas->ionising_share * Gas::molecules)
                                             : Real(required(keys["density"], solid).number());
    tunnelling_intensity =
        epsilon0 * light_speed * index * electron_mass * potential * squared(omega / electron_charge);

    if (is_tunnelling) {
        rate = tunnelling_rate(potential, index, resolves_carrier);
    } else if (resolves_carrier) {
        keys["model"].refuse("`multiphoton` is a rate for envelopes, and this element resolves the field",
                             R"(Use "adk", or set propagation = "envelope".)");
    } else {
        rate = multiphoton_rate(
            required(keys["cross_section"], "The model `multiphoton`").number(),
            keys["photons"].given ? as_real(keys["photons"].count()) : std::ceil(potential / (hbar * omega)));
    }
    rate.offset += std::log(keys["factor"].number());
}

}  // namespace orrery::pulse
