#pragma once

#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

/// The quantum noise of the input, for which the checks allow.
class NoiseFloor {
public:
    NoiseFloor(const Setup& setup, const Space& space) : space_(space) {
        for (std::size_t mode = 0; mode < space.grid.points; ++mode)
            live_omega_sum_ += std::max(space.grid.omega(mode), 0.0);
        if (setup.has_noise) energy_ = hbar * live_omega_sum_ * as_real(space.components * space.plane.points());
    }

    [[nodiscard]] double energy() const { return energy_; }

    /// `energy` minus its noise, as a fraction of the total. `fraction` is the part of all noise that it contains.
    [[nodiscard]] double beyond(double energy, double fraction, const Snapshot& snapshot) const {
        return snapshot.energy > 0 ? std::max(energy - 2 * fraction * energy_, 0.0) / snapshot.energy : 0;
    }

    /// The same for the frequency modes for which `picks(mode)` holds.
    template <class Picks>
    [[nodiscard]] double share_of_modes(const Snapshot& snapshot, Picks picks) const {
        double energy = 0, omegas = 0;
        for (std::size_t mode = 0; mode < space_.grid.points; ++mode) {
            if (!picks(mode)) continue;
            energy += snapshot.total_mode_energy[mode];
            omegas += std::max(space_.grid.omega(mode), 0.0);
        }
        return beyond(energy, omegas / live_omega_sum_, snapshot);
    }

private:
    const Space& space_;
    double energy_ = 0, live_omega_sum_ = 0;
};

}  // namespace orrery::pulse
