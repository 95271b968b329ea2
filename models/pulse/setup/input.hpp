#pragma once

#include "models/pulse/equation.hpp"

namespace orrery::pulse {

/// Evaluates a formula elementwise; `leaves` holds the values of each of its inputs.
Numbers evaluate(const Complex& formula, const std::vector<std::vector<double>>& leaves);

/// The unnormalised spectral amplitude of a pulse whose shape is `spectrum`.
Number measured_at(const Source& source, double omega);

/// A pulse's envelope on `grid` in √W, without carrier and spectral phase. Not scaled if it is zero or not finite.
Numbers envelope_of(const Source& source, const TimeGrid& grid);

/// The light that enters the chain.
class Input {
public:
    /// Throws InputError if a pulse has no energy on this grid.
    Input(const Setup& setup, const TimeGrid& grid, const Plane& plane);

    /// The field's layout. Its unit of power is the input's mean power.
    [[nodiscard]] const Space& space() const { return space_; }

    /// The input field over the modes. Its noise depends only on the seed and the shot.
    [[nodiscard]] ModalField modes(std::uint64_t seed, std::size_t shot) const;

    /// One photon per mode, with independent phases for each `number`.
    [[nodiscard]] Numbers fresh_noise(std::uint64_t seed, std::size_t number) const;

    /// Power against time in W, without noise, as if all pulses had the same beam profile.
    [[nodiscard]] std::vector<double> power() const;

    /// For one pulse: its unnormalised energy spectrum, its fraction of the total energy, and its beam profile over the
    /// transverse modes, before `focus` is applied.
    [[nodiscard]] std::vector<double> energies_of(std::size_t pulse) const;
    [[nodiscard]] double fraction_of(std::size_t pulse) const;
    [[nodiscard]] const Numbers& profile(std::size_t pulse) const { return profiles_[pulse]; }

    /// Peak intensity per watt; 1 without a transverse grid.
    double concentration = 0;

    Remarks remarks;

private:
    Numbers spectrum_of(const Source& source);
    Numbers profile_of(const Source& source);

    const Setup& setup_;
    Space space_;
    std::vector<Numbers> spectra_, profiles_;  ///< For each pulse: over frequency, and over the transverse modes.
};

}  // namespace orrery::pulse
