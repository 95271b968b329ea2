#pragma once

#include <span>

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

/// The peak of a power over time, and its full width at half of that.
struct Peak {
    double peak = 0;
    double width = 0;  ///< In samples, between the outermost crossings. NaN if an end is above half the peak.
    bool is_interpolated = false;
};

/// From the samples alone, joined by straight lines. For light with jumps, where an interpolation would overshoot.
Peak sampled_peak(std::span<const double> power);

/// Of the band-limited field with these lines of samples, whose squares add up to `power`.
Peak peak_of_field(std::span<const Number> lines, std::span<const double> power);

/// Where only the power is known, which has up to twice the field's bandwidth.
Peak peak_of_power(std::span<const double> power);

}  // namespace orrery::pulse
