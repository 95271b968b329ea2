#include "models/data/slab.hpp"

#include <algorithm>
#include <stdexcept>

namespace orrery {
namespace {

/// Calls `visit(index)` for each index that the slab picks, in C order.
template <class Visit>
void for_each_index(std::span<const Slice> slab, Visit visit) {
    std::size_t total = 1;
    for (const Slice& slice : slab) total *= slice.count;
    std::vector<std::size_t> index(slab.size());
    for (std::size_t turn = 0; turn < total; ++turn) {
        for (std::size_t d = slab.size(), rest = turn; d-- > 0; rest /= slab[d].count)
            index[d] = slab[d].at(rest % slab[d].count);
        visit(index);
    }
}

}  // namespace

Slab whole(const Shape& shape) {
    Slab slab;
    for (const std::size_t extent : shape) slab.push_back({0, extent});
    return slab;
}

Slab within(const Indices& leading, const Slab& rest) {
    Slab slab;
    for (const std::size_t index : leading) slab.push_back({index});
    slab.insert(slab.end(), rest.begin(), rest.end());
    return slab;
}

Shape shape_of(const Slab& slab) {
    Shape shape;
    for (const Slice& slice : slab) shape.push_back(slice.count);
    return shape;
}

bool lies_within(const Slab& slab, const Shape& shape) {
    return std::ranges::equal(slab, shape, [](const Slice& slice, std::size_t extent) {
        return slice.count == 0 || (slice.first < extent && slice.at(slice.count - 1) < extent);
    });
}

Array sliced(const ArrayView& array, const Slab& slab) {
    if (!lies_within(slab, array.shape) || array.size() < count_of(array.shape))
        throw std::out_of_range("a slab reaches beyond its array");
    Array part(array.element, shape_of(slab));
    if (part.size() == 0) return part;
    const std::size_t bytes = bytes_of(array.element);
    const Slice& last = slab.back();
    std::byte* to = part.bytes.data();
    for_each_index(std::span(slab).first(slab.size() - 1), [&](const Indices& index) {
        std::size_t line = 0;
        for (std::size_t d = 0; d < index.size(); ++d) line = (line + index[d]) * array.shape[d + 1];
        const std::size_t run = last.step == 1 ? last.count : 1;
        for (std::size_t j = 0; j < last.count; j += run)
            to = std::copy_n(&array.bytes[(line + last.at(j)) * bytes], run * bytes, to);
    });
    return part;
}

Array without_leading(Array array, std::size_t dimensions) {
    array.shape.erase(array.shape.begin(), array.shape.begin() + static_cast<std::ptrdiff_t>(dimensions));
    return array;
}

Array stacked(ElementType element, const Slab& slab, std::size_t leading,
              const std::function<Array(const Indices&, const Slab&)>& block) {
    const Slab rest(slab.begin() + static_cast<std::ptrdiff_t>(leading), slab.end());
    Array all(element, {0});
    all.shape = shape_of(slab);
    for_each_index(std::span(slab).first(leading), [&](const Indices& index) {
        Bytes bytes = block(index, rest).bytes;
        if (all.bytes.empty()) {
            all.bytes = std::move(bytes);
        } else {
            all.bytes.insert(all.bytes.end(), bytes.begin(), bytes.end());
        }
    });
    return all;
}

}  // namespace orrery
