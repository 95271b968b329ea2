#include "models/views/reduced_picture.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace orrery {
namespace {

Precision precision_of_element(ElementType element) {
    return element == ElementType::float32 || element == ElementType::complex64 ? Precision::float32
                                                                                : Precision::float64;
}

}  // namespace

Shape reduced_shape(const Shape& shape, std::size_t most_points) {
    Shape nodes = shape;
    while (count_of(nodes) > std::max<std::size_t>(most_points, 1)) {
        const auto axis = static_cast<std::size_t>(std::ranges::max_element(nodes) - nodes.begin());
        nodes[axis] = divide_up(shape[axis], divide_up(shape[axis], nodes[axis] - 1));
    }
    return nodes;
}

Shape spacing_of_nodes(const Shape& reduced, const Shape& shape) {
    Shape spacing(shape.size());
    std::ranges::transform(shape, reduced, spacing.begin(), divide_up<std::size_t>);
    return spacing;
}

Array sliced_as(const Array& picture, const Shape& shape, const Slab& slab) {
    if (picture.shape == shape) return sliced(picture, slab);
    if (!lies_within(slab, shape)) throw std::out_of_range("a slab reaches beyond its picture");
    const Shape spacing = spacing_of_nodes(picture.shape, shape);
    std::vector<std::size_t> places{0};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::size_t nodes = picture.shape[axis];
        for (const std::size_t place : std::exchange(places, {})) {
            for (std::size_t j = 0; j < slab[axis].count; ++j)
                places.push_back(place * nodes +
                                 std::min((slab[axis].at(j) + spacing[axis] / 2) / spacing[axis], nodes - 1));
        }
    }
    Array part(picture.element, shape_of(slab));
    const std::size_t bytes = bytes_of(picture.element);
    for (std::size_t j = 0; j < places.size(); ++j)
        std::copy_n(&picture.bytes[places[j] * bytes], bytes, &part.bytes[j * bytes]);
    return part;
}

// The slowest axis comes first: neighbouring threads then read neighbouring values in the pass that reads the most.
PictureReducer::PictureReducer(Stream& stream, ElementType from, ElementType to, const std::vector<Axis>& axes)
    : stream_(stream), from_(from), to_(to) {
    for (const auto& [extent, nodes, places] : axes) {
        if (!places.empty()) {
            passes_.push_back({extents_.size(), places.size(), stream.allocate_from(std::as_bytes(std::span(places)))});
        } else if (nodes < extent) {
            passes_.push_back({extents_.size(), extent, {}});
        }
        extents_.push_back(extent);
        nodes_.push_back(nodes);
    }
    if (passes_.empty()) passes_.push_back({0, extents_[0], {}});  // It only converts.
    KernelSource source{.precision = precision_of_element(from)};
    if (is_complex(from)) source.define("COMPLEX_VALUES", 1);
    kernel_ = stream.device().kernel(source.include("models/views/reduced_picture.kernel"));
}

Array PictureReducer::reduce(const Buffer& values, std::size_t start) const {
    Buffer from = values;
    Shape shape = extents_;
    for (const Pass& pass : passes_) {
        const ElementType element = &pass == &passes_.back() ? to_ : from_;
        const std::size_t nodes = shape[pass.axis] = nodes_[pass.axis], spacing = divide_up(pass.count, nodes);
        const Buffer to = stream_.allocate(count_of(shape) * bytes_of(element));
        stream_.launch(kernel_, divide_up(count_of(shape), kernel_->source.workgroup),
                       {{"to", to},
                        {"singles", to},
                        {"from", from},
                        {"places", pass.places},
                        {"start", std::exchange(start, 0)},
                        {"extent", extents_[pass.axis]},
                        {"stride", count_of(std::span(shape).subspan(pass.axis + 1))},
                        {"count", pass.count},
                        {"spacing", spacing},
                        {"nodes", nodes},
                        {"threads", count_of(shape)},
                        {"has_places", std::size_t{pass.places.size() > 0}},
                        {"parts", std::size_t{is_complex(element) ? 2U : 1U}},
                        {"is_narrowed", std::size_t{precision_of_element(element) != precision_of_element(from_)}}},
                       4 * spacing);
        from = to;
    }
    Array picture(to_, shape);
    stream_.download(from, 0, picture.bytes);
    return picture;
}

}  // namespace orrery
