#pragma once

#include "compute/cpu/row_transform.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// The field at one position, reduced to what a row of the results needs, in SI units.
struct Snapshot {
    Snapshot(Engine& engine, std::size_t shot, const Space& space, const cpu::Fourier& fourier);

    Numbers field;                                       ///< [P][N], on the axis.
    std::vector<double> power;                           ///< [P][N]
    std::vector<double> mode_energy;                     ///< [P][N]
    std::vector<double> total_power, total_mode_energy;  ///< [N]
    double energy = 0, photons = 0, peak_power = 0;
    std::size_t peak_mode = 0;  ///< The one with the most energy.

    std::vector<double> fluence, kappa_energy;  ///< These and `peak_intensity` describe a beam.
    double peak_intensity = 0;
};

}  // namespace orrery::pulse
