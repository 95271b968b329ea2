#pragma once

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

constexpr std::size_t max_planned_points = 1U << 22U;

/// The least power of two that is not below `count`.
inline double power_of_two_from(double count) {
    return std::exp2(std::ceil(std::log2(std::max(count, 1.0))));
}

/// N times in a periodic window W, and their frequencies.
///
/// Solvers keep a spectrum as the coefficients S_m of A_j = Σ_m S_m exp(+2πi jm/N). So mode m has Ω = −2πm/W, and
/// Ã = (−1)^m W S_m, the sign coming from T = 0 in the middle of the window. Results count "bins" by rising frequency.
struct TimeGrid {
    std::size_t points = 1;
    double window = 1, centre = 0;  ///< W and ω₀

    [[nodiscard]] double step() const { return window / as_real(points); }
    [[nodiscard]] double time(std::size_t sample) const { return (as_real(sample) - as_real(points / 2)) * step(); }

    /// The mapping is its own inverse, so this also gives the mode of a bin.
    [[nodiscard]] std::size_t bin_of(std::size_t mode) const {
        return points / 2 + (mode > points / 2 ? points : 0) - mode;
    }

    [[nodiscard]] double offset(std::size_t mode) const {
        return 2 * pi * (as_real(bin_of(mode)) - as_real(points / 2)) / window;
    }
    [[nodiscard]] double omega(std::size_t mode) const { return centre + offset(mode); }
    [[nodiscard]] bool is_live(std::size_t mode) const { return omega(mode) > 0; }
    [[nodiscard]] static double sign(std::size_t mode) { return mode % 2 == 0 ? 1 : -1; }

    /// exp(−iω₀T), which converts the envelope to the field.
    [[nodiscard]] Number carrier(std::size_t sample) const { return std::polar(1.0, -centre * time(sample)); }

    /// The largest |Ω|.
    [[nodiscard]] double reach() const { return pi / step(); }
};

}  // namespace orrery::pulse
