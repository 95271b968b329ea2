#pragma once

#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

/// Limits on the step size for effects that the error estimate cannot see.
struct StepBounds {
    /// The state of shot 0 at a row.
    struct PulseSummary {
        PulseSummary() = default;
        PulseSummary(const Snapshot& snapshot, const TimeGrid& grid);

        double peak = 0, duration = 0, omega = 0;  ///< Peak intensity, energy / peak power, and the spectral peak.
    };

    /// For the row from `from` to `to`, given the pulse that enters it. Lengths are fractions of the element's.
    StepBounds(const Setup& setup, const Equation& equation, const TimeGrid& grid, const PulseSummary& summary,
               bool is_periodic, double from, double to);

    double rate = 0;              ///< dB/dz, where B is the B integral.
    double collision = HUGE_VAL;  ///< In a longer step, pulses could pass through each other unnoticed.
    double crossing = HUGE_VAL;   ///< In a longer step, a pulse could cross the edge of the window.
    double resonant = HUGE_VAL;   ///< Longer equal steps would amplify spurious sidebands.
    double scattered = HUGE_VAL;  ///< Longer randomised steps would amplify broadband noise.
    double sideband_gain = 0;     ///< The largest gain exponent of those sidebands.
};

}  // namespace orrery::pulse
