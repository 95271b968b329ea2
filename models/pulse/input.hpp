#pragma once

#include "models/pulse/medium.hpp"

namespace orrery::pulse {

/// The light that enters the chain.
class Input {
public:
    /// Throws InputError if a pulse has no light on this grid.
    Input(const Setup& setup, const TimeGrid& grid, const Plane& plane);

    /// With the input's own mean power as the unit.
    [[nodiscard]] const Space& space() const { return space_; }

    /// Its draws depend on the seed and the shot alone.
    [[nodiscard]] Numbers modes(std::uint64_t seed, std::size_t shot) const;

    /// Without noise, over the times: in W, and beams as if they were alike.
    [[nodiscard]] std::vector<double> power() const;

    /// Without noise, in the modes for which this holds.
    [[nodiscard]] double share_of_energy(const std::function<bool(double omega)>& holds) const;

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
