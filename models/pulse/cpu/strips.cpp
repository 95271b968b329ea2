#include "models/pulse/cpu/strips.hpp"

#include <numeric>

namespace orrery::pulse {
namespace {

/// The next of 4, 5 and 6 times a power of two, from 64 on. These fill the lanes, and have quick transforms.
std::size_t quick_length(double least) {
    for (std::size_t unit = 16;; unit *= 2) {
        for (const std::size_t factor : {4, 5, 6}) {
            if (as_real(factor * unit) >= least) return factor * unit;
        }
    }
}

}  // namespace

TimeAxis::TimeAxis(const TimeGrid& whole) : grid(whole), modes(whole.points) {
    std::iota(modes.begin(), modes.end(), 0);
}

TimeAxis::TimeAxis(const TimeGrid& whole, const Equation& equation) : grid(whole), is_band(true) {
    const Medium& medium = *equation.element->medium;
    // Sums reach up to twice the band's top, and differences down to its width below zero. The one must not come
    // round to its bottom, nor the other to its top.
    if (!equation.carrier->has_cube && medium.cpu_only_term().empty())
        grid.points = std::min(whole.points,
                               quick_length((2 * medium.band->high - medium.band->low) * whole.window / (2 * pi) + 2));
    modes.assign(grid.points, Arrangement::nothing);
    for (std::size_t mode = 0; mode < whole.points; ++mode) {
        if (!medium.is_live(whole.omega(mode))) continue;
        const std::size_t from_end = (whole.points - mode) % grid.points;
        modes[(mode <= whole.points / 2 ? mode : grid.points - from_end) % grid.points] = mode;
    }
}

Strips::Strips(const Space& field_space, const TimeAxis& axis, std::size_t lanes_a_row, Precision real_type)
    : space(field_space),
      grid(axis.grid),
      spread(lanes_a_row),
      lanes(cpu::simd_kernels(real_type).lanes),
      precision(real_type),
      row(grid.points, spread, precision),
      modes(row.modes()) {
    for (std::size_t& mode : modes) mode = mode == Arrangement::nothing ? mode : axis.modes[mode];
    if (axis.is_band) carrier = lay(row.samples(), [&](std::size_t sample) { return grid.carrier(sample); });
}

Table Strips::gain_of(const Equation& equation) const {
    Table gain = equation.gain;
    for (double& value : gain.values) value *= as_real(space.grid.points) / as_real(grid.points);
    return gain;
}

std::array<cpu::RealVectors, 2> Strips::lay(const Table& table) const {
    if (table.values.empty()) return {};
    const auto of = [&](std::size_t component) {
        return lay(modes, [&](std::size_t mode) { return table(component, 0, mode); });
    };
    const cpu::RealVectors first = of(0);
    return {first, table.components == 2 ? of(1) : first};
}

}  // namespace orrery::pulse
