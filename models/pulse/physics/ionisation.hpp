#pragma once

#include "models/pulse/materials/gas.hpp"
#include "models/pulse/physics/rate_law.hpp"

namespace orrery::pulse {

/// Of electrons, in 1/m³: a plasma of this density reflects the light.
constexpr double critical_density(double omega) {
    return epsilon0 * electron_mass * squared(omega / electron_charge);
}

/// Single ionisation, and the plasma that it leaves.
struct Ionisation {
    /// From the table `ionisation`, which may be absent, of an element with this reference frequency and index. A solid
    /// has no `gas`.
    Ionisation(const Setting& keys, const std::optional<Gas>& gas, double omega, double index, bool resolves_carrier);

    /// The Keldysh parameter, which is small where electrons tunnel.
    [[nodiscard]] double keldysh(double intensity) const { return std::sqrt(tunnelling_intensity / intensity); }

    /// About how much this light is changed over `length`, as a phase or as a share of its energy.
    [[nodiscard]] double effect(double intensity, double duration, double length, double omega) const;

    RateLaw rate;  ///< Where the carrier is resolved, its intensity is ε₀cnE²/2 of the momentary field.
    bool is_tunnelling = false;
    double potential = 0, collision_rate = 0, tunnelling_intensity = 0;
    Real neutrals;  ///< ρ₀, a function of `progress()`.
};

}  // namespace orrery::pulse
