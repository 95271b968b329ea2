#pragma once

#include <bit>

#include "compute/device/line_tile.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

#include "models/pulse/device/control_layout.kernel"

/// How a device holds a field, and the axes along which its workgroups visit it.
///
/// A component lies as [y][x][time], and so does each work row. The work array holds only the rows that some element
/// uses. A time axis that is too long for a workgroup, or of which there are too few to fill a device, is folded into a
/// matrix.
struct DeviceLayout {
    struct Axis {
        FftPlan plan;
        std::size_t stride;
        LineTile tile;
        std::size_t groups;  ///< For each shot.
        Buffer fft_table;
        KernelSource source;  ///< What all visits along it start with.
    };

    DeviceLayout(const Space& field_space, const Load& load, const Target& target);

    /// With the sizes that all kernels know.
    [[nodiscard]] KernelSource source(std::size_t workgroup) const;

    /// These append `group_reduce.kernel`, and `control_steps.kernel`, which needs that.
    void add_reductions(KernelSource& kernel) const;
    void add_step_control(KernelSource& kernel, bool ionises) const;

    /// Where a row lies in the work array, and in a tile.
    [[nodiscard]] uint slot_of(uint row) const { return std::popcount(rows & rows_from(0, row)); }
    [[nodiscard]] std::size_t row_slots() const { return slot_of(row_count); }

    /// The first rows, which alone are transformed across the plane.
    [[nodiscard]] std::size_t plane_slots() const { return slot_of(row_raman); }

    /// The offsets in the buffer `tables`.
    [[nodiscard]] std::size_t gains() const { return space.components * times; }
    [[nodiscard]] std::size_t band_edge() const { return 2 * gains(); }
    [[nodiscard]] std::size_t constants() const { return band_edge() + times; }
    [[nodiscard]] std::size_t point_tables() const { return constants() + constant_count; }
    [[nodiscard]] std::size_t weights() const { return point_tables() + point_count * points; }

    const Space& space;
    Precision precision;
    RowSet rows;
    std::size_t times, points, shots, most_groups;
    std::size_t lanes;                        ///< For reductions and scans.
    std::size_t scratch = 0;                  ///< Complex numbers, for tiles that do not fit in shared memory.
    std::vector<Axis> time_axes, plane_axes;  ///< In the order of the inverse transform.
    std::vector<std::size_t> mode_at, kappa_at;
    Numbers twiddles;  ///< Between the two time axes.

private:
    [[nodiscard]] KernelSource visit_source(const Axis& axis) const;
};

}  // namespace orrery::pulse
