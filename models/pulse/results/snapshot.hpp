#pragma once

#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// The field at one position, reduced to what a row of the results needs, in SI units.
struct Snapshot {
    /// Reuses the arrays of the snapshot before.
    void take(Engine& engine, std::size_t shot, const Space& space);

    Numbers field;                                       ///< [P][N], on the axis.
    std::vector<double> mode_energy;                     ///< [P][N]
    std::vector<double> total_power, total_mode_energy;  ///< [N]
    double energy = 0, photons = 0, peak_power = 0;
    std::size_t peak_mode = 0;  ///< The one with the most energy.

    double peak_intensity = 0;

    // Only of a beam.
    std::vector<double> power;  ///< [P][N]
    std::vector<double> fluence, kappa_energy;
};

}  // namespace orrery::pulse
