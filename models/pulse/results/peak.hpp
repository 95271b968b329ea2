#pragma once

#include <span>

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

/// The peak of a power over time, and its full width at half maximum.
struct Peak {
    double peak = 0;
    double width = 0;  ///< In samples, between the outermost crossings. NaN if an end is above half the peak.
    bool is_interpolated = false;
};

/// By linear interpolation. For pulses with jumps, where band-limited interpolation would overshoot.
Peak sampled_peak(std::span<const double> power);

/// By band-limited interpolation of the field. The squared moduli of `lines` add up to `power`.
Peak peak_of_field(std::span<const Number> lines, std::span<const double> power);

/// By interpolation of the power alone, which has up to twice the field's bandwidth.
Peak peak_of_power(std::span<const double> power);

}  // namespace orrery::pulse
