#include "compute/cpu/tiling.hpp"

#include "compute/cpu/prefetch_list.hpp"

namespace orrery::cpu {
namespace {

constexpr std::size_t none = Sweep::Direction::none;

/// At least `bytes`, and an odd multiple of `unit`, so that a walk with this stride uses every set of a cache.
std::size_t odd_multiple(std::size_t bytes, std::size_t unit) {
    return (divide_up(bytes, unit) | 1U) * unit;
}

bool varies(Dependence dependence, const Sweep::Direction& direction) {
    return direction.axis != none && (dependence >> direction.axis & 1U) != 0;
}

}  // namespace

Tiling::Tiling(const GridLayout& layout, std::size_t planes)
    : layout_(&layout), simd_(&simd_kernels(layout.precision)) {
    const std::size_t lanes = simd_->lanes, tile_bytes = std::max(lanes * simd_->vector_bytes, cache_line);
    tiles_ = divide_up(layout.axes == 1 ? layout.trajectories : layout.points[0], lanes);
    row_bytes_ = round_up(layout.points[contiguous_axis()], layout.axes == 1 ? 1 : lanes) * simd_->vector_bytes;
    if (layout.axes == 3) row_bytes_ = odd_multiple(row_bytes_, cache_line);
    plane_bytes_ = odd_multiple(row_bytes_ * layout.points[2], row_bytes_ >= 4096 ? 4 * cache_line : cache_line);
    slab_bytes_ = odd_multiple(planes * plane_bytes_, tile_bytes);
}

std::size_t Tiling::bytes() const {
    return (layout_->axes == 1 ? 1 : layout_->trajectories) * tiles_ * slab_bytes_;
}

Sweep Tiling::sweep(std::size_t axis) const {
    using Access = Sweep::Access;
    const auto [nx, ny, nz] = layout_->points;
    const std::size_t vector = simd_->vector_bytes, groups = layout_->trajectories;
    if (layout_->axes == 1) {
        return {Access::in_place, {0, nx, vector}, {none, groups, slab_bytes_}, {none, 1, 0}, tiles_, 1};
    }
    const Sweep::Direction x{0, nx, slab_bytes_}, y{1, ny, vector}, z{2, nz, row_bytes_};
    if (axis == 1) return {Access::in_place, y, x, z, tiles_, groups};
    if (axis == 2) return {Access::strided, z, x, y, tiles_, groups};
    return {Access::transposed, x, {1, ny, simd_->lanes * vector}, z, divide_up(ny, simd_->lanes), groups};
}

std::size_t Tiling::offset_of(const Sweep& sweep, const Bundle& bundle) const {
    return bundle.group * tiles_ * slab_bytes_ + bundle.level * sweep.levels.bytes + bundle.tile * sweep.across.bytes;
}

std::size_t Tiling::offset_of(std::size_t trajectory, std::size_t x, std::size_t y, std::size_t z) const {
    const std::size_t lanes = simd_->lanes, real = simd_->vector_bytes / lanes;
    if (layout_->axes == 1) return trajectory / lanes * slab_bytes_ + (x * lanes + trajectory % lanes) * real;
    return (trajectory * tiles_ + x / lanes) * slab_bytes_ + z * row_bytes_ + (y * lanes + x % lanes) * real;
}

// Consecutive bundles are neighbours in memory.
Bundle bundle_at(const Sweep& sweep, std::size_t index) {
    const std::size_t per_group = sweep.levels.count * sweep.tiles, within = index % per_group;
    if (sweep.access == Sweep::Access::transposed)
        return {index / per_group, within / sweep.tiles, within % sweep.tiles};
    return {index / per_group, within % sweep.levels.count, within / sweep.levels.count};
}

std::vector<Loop> table_loops(const Sweep& sweep, Dependence dependence, std::size_t lanes) {
    const bool across = varies(dependence, sweep.across);
    std::vector<Loop> loops{across ? Loop{sweep.across.axis, lanes} : Loop{0, lanes, 0}};
    if (varies(dependence, sweep.along)) loops.push_back({sweep.along.axis, sweep.along.count});
    if (across) loops.push_back({sweep.across.axis, sweep.tiles, lanes});
    if (varies(dependence, sweep.levels)) loops.push_back({sweep.levels.axis, sweep.levels.count});
    return loops;
}

std::size_t table_offset(const Sweep& sweep, Dependence dependence, const Bundle& bundle) {
    std::size_t offset = varies(dependence, sweep.levels) ? bundle.level : 0;
    if (varies(dependence, sweep.across)) offset = offset * sweep.tiles + bundle.tile;
    return varies(dependence, sweep.along) ? offset * sweep.along.count : offset;
}

}  // namespace orrery::cpu
