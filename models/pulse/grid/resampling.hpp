#pragma once

#include "compute/cpu/row_transform.hpp"
#include "models/pulse/physics/time_grid.hpp"

namespace orrery::pulse {

/// Resamples lines along the time axis to a grid whose window is a whole number of the old time steps, by zero-padding
/// or cropping in time and in frequency.
class Resampler {
public:
    Resampler(const TimeGrid& from, const TimeGrid& to);

    [[nodiscard]] bool changes_window() const { return between_ != from_.points; }

    /// Each takes the lines of a field, concatenated.
    [[nodiscard]] Numbers modes(Numbers lines) const;
    [[nodiscard]] Numbers samples(const Numbers& lines) const;

    /// Keeps only the part of these lines (over the new modes) that lies outside the old grid.
    [[nodiscard]] Numbers added_part(Numbers lines) const;

    /// For squared moduli, which have no phase: over time, and over frequency bins.
    [[nodiscard]] std::vector<double> power(const std::vector<double>& lines) const;
    [[nodiscard]] std::vector<double> spectrum(const std::vector<double>& lines) const;

private:
    TimeGrid from_, to_;
    std::size_t between_;  ///< The number of old time steps in the new window.
    cpu::Fourier old_, middle_, new_;
};

/// Lines of `points` values, each cut or padded with zeros at both ends to `wanted`.
Numbers resized(const Numbers& lines, std::size_t points, std::size_t wanted);

/// Transform each line between time samples and frequency modes.
Numbers to_modes(Numbers lines, const cpu::Fourier& fourier, std::size_t points);
Numbers to_samples(Numbers lines, const cpu::Fourier& fourier, std::size_t points);

}  // namespace orrery::pulse
