#pragma once

#include "models/pulse/materials/gas.hpp"
#include "models/pulse/physics/rate_law.hpp"

namespace orrery::pulse {

/// The electron density at which a plasma reflects light of this frequency, in 1/m³.
constexpr double critical_density(double omega) {
    return epsilon0 * electron_mass * squared(omega / electron_charge);
}

/// Single ionisation, and the plasma that it leaves.
struct Ionisation {
    /// Reads the table `ionisation`, which may be absent. `omega` and `index` are the element's reference values. A
    /// solid has no `gas`.
    Ionisation(const Setting& keys, const std::optional<Gas>& gas, double omega, double index, bool resolves_carrier);

    /// The Keldysh parameter, which is small where electrons tunnel.
    [[nodiscard]] double keldysh(double intensity) const { return std::sqrt(tunnelling_intensity / intensity); }

    /// Estimates the plasma's effect over `length`, as a phase or as a fraction of the energy.
    [[nodiscard]] double effect(double intensity, double duration, double length, double omega) const;

    RateLaw rate;  ///< Where the carrier is resolved, it takes the instantaneous intensity ε₀cnE²/2.
    bool uses_adk = false;
    double potential = 0, collision_rate = 0, tunnelling_intensity = 0;
    Real neutrals;  ///< ρ₀, a function of `progress()`.
};

}  // namespace orrery::pulse
