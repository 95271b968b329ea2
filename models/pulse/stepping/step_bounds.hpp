#pragma once

#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

/// What limits steps in a way that their error estimates cannot see.
struct StepBounds {
    /// Of the light of shot 0 at a row.
    struct Light {
        Light() = default;
        Light(const Snapshot& light, const TimeGrid& grid);

        double peak = 0, duration = 0, omega = 0;  ///< As `Snapshot::peak_intensity`, and where the spectrum peaks.
    };

    /// For the row from `from` to `to`, which that light enters. All count in the element's length.
    StepBounds(const Setup& setup, const Equation& equation, const TimeGrid& grid, const Light& light, bool is_periodic,
               double from, double to);

    double rate = 0;              ///< Of the B integral.
    double collision = HUGE_VAL;  ///< Pulses could pass through each other unseen in a longer step,
    double crossing = HUGE_VAL;   ///< or through the edge of the window.
    double resonant = HUGE_VAL;   ///< Longer equal steps would amplify sidebands of their own period,
    double scattered = HUGE_VAL;  ///< and longer random ones all noise.
    double sideband_gain = 0;     ///< The largest exponent that this could reach.
};

}  // namespace orrery::pulse
