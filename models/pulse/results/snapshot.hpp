#pragma once

#include "compute/cpu/row_transform.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// What a row keeps of a field, in SI.
struct Snapshot {
    Snapshot(Engine& engine, std::size_t shot, const Space& space, const cpu::Fourier& fourier);

    Numbers field;                                       ///< [P][N], on the axis.
    std::vector<double> power;                           ///< [P][N]
    std::vector<double> mode_energy;                     ///< [P][N]
    std::vector<double> total_power, total_mode_energy;  ///< [N]
    double energy = 0, photons = 0, peak_power = 0;

    std::vector<double> fluence, kappa_energy;  ///< Of a beam, like the next.
    double peak_intensity = 0;
};

}  // namespace orrery::pulse
