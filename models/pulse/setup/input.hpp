#pragma once

#include "models/pulse/equation.hpp"

namespace orrery::pulse {

/// A formula's values, where its input leaves have these.
Numbers evaluate(const Complex& formula, const std::vector<std::vector<double>>& leaves);

/// The spectral amplitude of a pulse whose shape is `spectrum`, at any scale.
Number measured_at(const Source& source, double omega);

/// A pulse over the times of `grid`, without its carrier and its spectral phase: in √W, unless it has no power there.
Numbers envelope_of(const Source& source, const TimeGrid& grid);

/// The light that enters the chain.
class Input {
public:
    /// Throws InputError if a pulse has no light on this grid.
    Input(const Setup& setup, const TimeGrid& grid, const Plane& plane);

    /// With the input's own mean power as the unit.
    [[nodiscard]] const Space& space() const { return space_; }

    /// Its draws depend on the seed and the shot alone.
    [[nodiscard]] Numbers modes(std::uint64_t seed, std::size_t shot) const;

    /// One photon in each mode, drawn anew for each `number`.
    [[nodiscard]] Numbers fresh_noise(std::uint64_t seed, std::size_t number) const;

    /// Without noise, over the times: in W, and beams as if they were alike.
    [[nodiscard]] std::vector<double> power() const;

    /// Of one pulse: its energy in each mode of time at any scale, its share of all the energy, and its profile over
    /// the modes of the plane, before its `focus`.
    [[nodiscard]] std::vector<double> energies_of(std::size_t pulse) const;
    [[nodiscard]] double share_of(std::size_t pulse) const;
    [[nodiscard]] const Numbers& profile(std::size_t pulse) const { return profiles_[pulse]; }

    /// The largest intensity for each watt; 1 without a transverse grid.
    double concentration = 0;

    Remarks remarks;

private:
    Numbers spectrum_of(const Source& source);
    Numbers profile_of(const Source& source);

    const Setup& setup_;
    Space space_;
    std::vector<Numbers> spectra_, profiles_;  ///< Of each pulse, over the modes of time and of the plane.
};

}  // namespace orrery::pulse
