#include "models/pulse/results/snapshot.hpp"

#include <tuple>

namespace orrery::pulse {

Snapshot::Snapshot(Engine& engine, std::size_t shot, const Space& space, const cpu::Fourier& fourier) {
    const TimeGrid& grid = space.grid;
    const Plane& plane = space.plane;
    const double unit_energy = space.power * grid.window;
    if (plane.exists()) {
        Marginals in_modes = engine.marginals(Domain::modes), in_samples = engine.marginals(Domain::samples);
        field = std::move(in_modes.on_axis);
        for (const double sum : in_modes.by_index) mode_energy.push_back(sum * unit_energy);
        for (const double sum : in_modes.by_point) kappa_energy.push_back(sum * unit_energy);
        for (const double sum : in_samples.by_index) power.push_back(sum * space.power / plane.norm);
        for (std::size_t point = 0; point < plane.points(); ++point) {
            fluence.push_back(in_samples.by_point[point] * plane.density[point] * space.power * grid.step());
            peak_intensity = std::max(peak_intensity, in_samples.peaks[point] * plane.density[point] * space.power);
        }
    } else {
        field = engine.values(shot, Domain::modes);
        mode_energy.resize(field.size());
        for (std::size_t k = 0; k < field.size(); ++k) mode_energy[k] = std::norm(field[k]) * unit_energy;
        power.resize(field.size());
    }
    for (std::size_t p = 0; p < space.components; ++p)
        fourier.inverse(std::span(field).subspan(p * grid.points, grid.points));

    total_power.resize(grid.points);
    total_mode_energy.resize(grid.points);
    const double unit = std::sqrt(space.power);
    const bool is_beam = plane.exists();
    // Local variables stay in registers, whereas members could alias the arrays.
    double max_on_axis = peak_intensity, max_power = 0, max_mode_energy = 0, energy_sum = 0, photon_sum = 0;
    for (std::size_t j = 0; j < grid.points; ++j) {
        double on_axis = 0, sample_power = 0, energy_in_mode = 0;
        for (std::size_t k = j; k < field.size(); k += grid.points) {
            const double square = std::norm(field[k] *= unit);
            if (!is_beam) power[k] = square;
            on_axis += square;
            sample_power += power[k];
            energy_in_mode += mode_energy[k];
        }
        total_power[j] = sample_power;
        total_mode_energy[j] = energy_in_mode;
        max_on_axis = std::max(max_on_axis, on_axis);
        max_power = std::max(max_power, sample_power);
        if (energy_in_mode > max_mode_energy) std::tie(max_mode_energy, peak_mode) = std::pair(energy_in_mode, j);
        energy_sum += energy_in_mode;
        if (const double omega = grid.omega(j); omega > 0) photon_sum += energy_in_mode / (hbar * omega);
    }
    std::tie(peak_intensity, peak_power, energy, photons) = std::tuple(max_on_axis, max_power, energy_sum, photon_sum);
}

}  // namespace orrery::pulse
