#include "models/pulse/results/snapshot.hpp"

#include <tuple>

namespace orrery::pulse {

void Snapshot::take(Engine& engine, std::size_t shot, const Space& space) {
    const TimeGrid grid = space.grid;
    const Plane& plane = space.plane;
    const bool is_beam = plane.exists();
    const std::size_t row = space.components * grid.points, points = is_beam ? plane.points() : 0;
    field.resize(row);
    mode_energy.resize(row);
    power.resize(is_beam ? row : 0);
    kappa_energy.resize(points);
    fluence.resize(points);
    total_power.resize(grid.points);
    total_mode_energy.resize(grid.points);
    std::vector<double> peaks(points);
    engine.find_marginals(shot, {field, mode_energy, power, kappa_energy, fluence, peaks});

    const double unit = std::sqrt(space.power), unit_power = space.power / plane.norm,
                 unit_energy = space.power * grid.window;
    // Local variables stay in registers, whereas members could alias the arrays.
    double max_intensity = 0, max_power = 0, max_mode_energy = 0, energy_sum = 0, photon_sum = 0;
    std::size_t strongest = 0;
    for (std::size_t point = 0; point < points; ++point) {
        kappa_energy[point] *= unit_energy;
        fluence[point] *= plane.density[point] * space.power * grid.step();
        max_intensity = std::max(max_intensity, peaks[point] * plane.density[point] * space.power);
    }
    for (std::size_t j = 0; j < grid.points; ++j) {
        double on_axis = 0, sample_power = 0, energy_in_mode = 0;
        for (std::size_t k = j; k < row; k += grid.points) {
            const double square = std::norm(field[k] *= unit);
            on_axis += square;
            sample_power += is_beam ? power[k] *= unit_power : square;
            energy_in_mode += mode_energy[k] *= unit_energy;
        }
        total_power[j] = sample_power;
        total_mode_energy[j] = energy_in_mode;
        max_intensity = std::max(max_intensity, on_axis);
        max_power = std::max(max_power, sample_power);
        if (energy_in_mode > max_mode_energy) std::tie(max_mode_energy, strongest) = std::pair(energy_in_mode, j);
        energy_sum += energy_in_mode;
        if (const double omega = grid.omega(j); omega > 0) photon_sum += energy_in_mode / (hbar * omega);
    }
    std::tie(peak_intensity, peak_power, energy, photons, peak_mode) =
        std::tuple(max_intensity, max_power, energy_sum, photon_sum, strongest);
}

}  // namespace orrery::pulse
