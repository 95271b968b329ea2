#include "models/pulse/results/snapshot.hpp"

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
        mode_energy.reserve(field.size());
        for (const Number value : field) mode_energy.push_back(std::norm(value) * unit_energy);
        power.resize(field.size());
    }
    for (std::size_t p = 0; p < space.components; ++p)
        fourier.inverse(std::span(field).subspan(p * grid.points, grid.points));

    total_power.resize(grid.points);
    total_mode_energy.resize(grid.points);
    const double unit = std::sqrt(space.power);
    for (std::size_t j = 0; j < grid.points; ++j) {
        double on_axis = 0;
        for (std::size_t k = j; k < field.size(); k += grid.points) {
            on_axis += std::norm(field[k] *= unit);
            if (!plane.exists()) power[k] = std::norm(field[k]);
            total_power[j] += power[k];
            total_mode_energy[j] += mode_energy[k];
        }
        peak_intensity = std::max(peak_intensity, on_axis);
        peak_power = std::max(peak_power, total_power[j]);
        energy += total_mode_energy[j];
        if (const double omega = grid.omega(j); omega > 0) photons += total_mode_energy[j] / (hbar * omega);
    }
}

}  // namespace orrery::pulse
