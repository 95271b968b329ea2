#pragma once

#include <array>
#include <optional>

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

/// A linear molecule.
struct Rotor {
    double b, d;                    ///< The rotational and the centrifugal constant, in 1/m.
    double anisotropy;              ///< Δα, in m³.
    std::array<double, 2> weights;  ///< Nuclear spin statistical weights, for even and for odd J.
};

/// The rotational Raman response R(t) of a gas.
struct Rotation {
    /// R/η without its decay, at the times 0, `step`, ….
    [[nodiscard]] std::vector<double> undamped(double step, std::size_t count) const;

    /// 1/τ₂: the user's value, or else nitrogen's collisional width.
    [[nodiscard]] double damping(double eta) const {
        return dephasing_time ? 1 / *dephasing_time : pi * 3.3e9 * eta / 1.01325;
    }

    std::vector<std::pair<Rotor, double>> rotors;  ///< Each with its number density at η = 1.
    double temperature = 0;
    std::optional<double> dephasing_time;
};

}  // namespace orrery::pulse
