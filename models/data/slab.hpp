#pragma once

#include <functional>

#include "models/data/array.hpp"

/// Strided selections of arrays, like HDF5's hyperslabs.
namespace orrery {

struct Slice {
    std::size_t first = 0, count = 1, step = 1;

    [[nodiscard]] std::size_t at(std::size_t index) const { return first + index * step; }
    bool operator==(const Slice&) const = default;
};

/// An index for each of some dimensions, or a list of indices into one.
using Indices = std::vector<std::size_t>;

/// A slice for each dimension.
using Slab = std::vector<Slice>;

Slab whole(const Shape& shape);

/// The slab with these indices in its leading dimensions, and `rest` in the others.
Slab within(const Indices& leading, const Slab& rest);

Shape shape_of(const Slab& slab);
bool lies_within(const Slab& slab, const Shape& shape);
Array sliced(const ArrayView& array, const Slab& slab);

/// Drops the leading dimensions, which must have the extent 1.
Array without_leading(Array array, std::size_t dimensions);

/// Concatenates `block(index, the rest of the slab)` for each index into the slab's `leading` dimensions.
Array stacked(ElementType element, const Slab& slab, std::size_t leading,
              const std::function<Array(const Indices&, const Slab&)>& block);

}  // namespace orrery
