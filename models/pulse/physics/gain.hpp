#pragma once

#include "models/pulse/materials/curve.hpp"

namespace orrery::pulse {

/// What makes an element an amplifier.
struct Gain {
    /// From an element's keys. `small_signal` is its `gain`, and `omega` its reference frequency.
    Gain(const Setting& keys, Real small_signal, double omega, std::vector<std::string>& notes);

    /// Otherwise it is linear, and a part of L.
    [[nodiscard]] bool saturates() const { return saturation > 0; }

    Real peak;                           ///< g, a function of `progress()`.
    std::function<double(double)> line;  ///< ℓ(ω)
    std::optional<Curve> curve;          ///< From which that comes, if it is measured.
    double saturation = 0;               ///< In J, or in J/m² if it `is_fluence`.
    bool is_fluence = false;
    bool is_average = false;  ///< The whole energy saturates it, and not only what has passed.
};

}  // namespace orrery::pulse
