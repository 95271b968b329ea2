#pragma once

#include "models/pulse/materials/curve.hpp"

namespace orrery::pulse {

/// The gain of an amplifier.
struct Gain {
    /// From an element's keys. `small_signal` is its `gain`, and `omega` its reference frequency.
    Gain(const Setting& keys, Real small_signal, double omega, std::vector<std::string>& notes);

    /// Gain that does not saturate is part of the linear operator L.
    [[nodiscard]] bool saturates() const { return saturation > 0; }

    Real peak;                           ///< g, a function of `progress()`.
    std::function<double(double)> line;  ///< ℓ(ω)
    std::optional<Curve> curve;          ///< The measured line shape, if there is one.
    double saturation = 0;               ///< In J, or in J/m² if it `is_fluence`.
    bool is_fluence = false;
    bool is_average = false;  ///< Saturated by the total energy, instead of the energy that has already passed.
};

}  // namespace orrery::pulse
