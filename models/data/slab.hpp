#pragma once

#include <functional>

#include "models/data/array.hpp"

/// Regular parts of arrays.
namespace orrery {

struct Slice {
    std::size_t first = 0, count = 1, step = 1;

    [[nodiscard]] std::size_t at(std::size_t turn) const { return first + turn * step; }
    bool operator==(const Slice&) const = default;
};

/// A slice for each dimension.
using Slab = std::vector<Slice>;

Slab whole(const Shape& shape);

/// `rest`, at these indices of the dimensions before it.
Slab within(const std::vector<std::size_t>& leading, const Slab& rest);

Shape shape_of(const Slab& slab);
bool lies_within(const Slab& slab, const Shape& shape);
Array sliced(const Array& array, const Slab& slab);

/// Those dimensions must have the extent 1.
Array without_leading(Array array, std::size_t dimensions);

/// Joins `block(index, the rest of the slab)` for each index into the slab's `leading` dimensions.
Array stacked(ElementType element, const Slab& slab, std::size_t leading,
              const std::function<Array(std::span<const std::size_t>, const Slab&)>& block);

}  // namespace orrery
