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

TimeAxis::TimeAxis(const TimeGrid& whole, const Equation& equation) : grid(whole) {
    const Medium& medium = *equation.element->medium;
    // Sums reach up to twice the band's top, and differences down to its width below zero. The one must not come
    // round to its bottom, nor the other to its top.
    if (medium.crystal && !equation.carrier->has_cube && equation.responses.empty())
        grid.points = std::min(whole.points,
                               quick_length((2 * medium.band->high - medium.band->low) * whole.window / (2 * pi) + 2));
    modes.assign(grid.points, VectorLayout::unused);
    for (std::size_t mode = 0; mode < whole.points; ++mode) {
        if (!medium.is_live(whole.omega(mode))) continue;
        const std::size_t from_end = (whole.points - mode) % grid.points;
        modes[(mode <= whole.points / 2 ? mode : grid.points - from_end) % grid.points] = mode;
    }
}

Strips::Strips(const Space& field_space, const TimeAxis& axis, std::size_t times_a_vector, Precision real_type)
    : space(field_space),
      grid(axis.grid),
      spread(times_a_vector),
      lanes(cpu::simd_kernels(real_type).lanes),
      precision(real_type),
      row(grid.points, spread, precision),
      modes(row.modes()) {
    for (std::size_t& mode : modes) mode = mode == VectorLayout::unused ? mode : axis.modes[mode];
}

cpu::RealVectors Strips::tabulate(const Table& table, double factor) const {
    if (table.values.empty()) return {};
    cpu::RealVectors rows(space.components * modes.size(), precision);
    for (std::size_t place = 0; place < space.components * modes.size(); ++place) {
        const std::size_t mode = modes[place % modes.size()];
        if (mode != VectorLayout::unused) rows.set(place, factor * table(place / modes.size(), 0, mode));
    }
    return rows;
}

}  // namespace orrery::pulse
