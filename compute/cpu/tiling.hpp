#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "compute/cpu/simd.hpp"
#include "compute/grid/tabulate.hpp"

namespace orrery::cpu {

/// The lines along one axis, in bundles of one line for each SIMD lane. A bundle is (trajectory, level, tile): `tile`
/// counts vectors along the axis across which the lanes lie, and `level` runs along the axis that is left.
struct Sweep {
    enum class Access : std::uint8_t { in_place, strided, transposed };

    /// An axis, or where `axis` is `none`, the trajectories or nothing.
    struct Direction {
        static constexpr std::size_t none = 3;
        std::size_t axis, count;
        std::size_t bytes;  ///< From one vector or transposed tile to the next.
    };

    Access access;
    Direction along, across, levels;
    std::size_t tiles;
    std::size_t groups;  ///< Trajectories, unless the lanes lie across those; then 1.

    [[nodiscard]] std::size_t bundles() const { return groups * levels.count * tiles; }
    [[nodiscard]] bool lanes_are_trajectories() const { return across.axis == Direction::none; }
};

struct Bundle {
    std::size_t group, level, tile;
};

/// How the CPU keeps a field: [trajectory][x / lanes][plane][z][y][x % lanes], a plane being the real or imaginary part
/// of a component. So lines along y are transformed where they lie, and each piece of a line along x is one square
/// tile. In 1-D it is [trajectory / lanes][plane][x][trajectory % lanes]. Strides are padded off powers of two.
class Tiling {
public:
    Tiling(const GridLayout& layout, std::size_t planes);

    [[nodiscard]] std::size_t bytes() const;
    [[nodiscard]] std::size_t plane_bytes() const { return plane_bytes_; }
    [[nodiscard]] Sweep sweep(std::size_t axis) const;

    /// The axis whose lines lie in place.
    [[nodiscard]] std::size_t contiguous_axis() const { return layout_->axes == 1 ? 0 : 1; }

    /// Of the bundle's first vector in plane 0.
    [[nodiscard]] std::size_t offset_of(const Sweep& sweep, const Bundle& bundle) const;

    /// Of the real part of component 0.
    [[nodiscard]] std::size_t offset_of(std::size_t trajectory, std::size_t x, std::size_t y, std::size_t z) const;

private:
    const GridLayout* layout_;
    const SimdKernels* simd_;
    std::size_t tiles_, row_bytes_, plane_bytes_, slab_bytes_;
};

Bundle bundle_at(const Sweep& sweep, std::size_t index);

/// The order in which a sweep meets the entries of a table: [level][tile][vector][lane], less what it does not need.
std::vector<Loop> table_loops(const Sweep& sweep, Dependence dependence, std::size_t lanes);

/// Vectors from the start of such a table to a bundle's part of it.
std::size_t table_offset(const Sweep& sweep, Dependence dependence, const Bundle& bundle);

}  // namespace orrery::cpu
