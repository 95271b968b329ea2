#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compute/device/stream.hpp"
#include "models/data/slab.hpp"

/// A GPU reduces a large live picture to about the pixels of a view before it moves. Along each axis the reduced
/// picture has a node at every so many points, from the first on. Its shape and that of the whole tell how many.
namespace orrery {

/// What all of a solver's live pictures may move at one time. It leaves a little of 4 MB for small lists.
constexpr std::size_t live_picture_bytes = 3'960'000;

/// The shape of a picture with at most this many points. The longest axes lose theirs first.
Shape reduced_shape(const Shape& shape, std::size_t most_points);

/// How many points apart the nodes are along each axis.
Shape spacing_of_nodes(const Shape& reduced, const Shape& shape);

/// A part of the array of this shape that the picture stands for. Each point has the value of its nearest node.
Array sliced_as(const Array& picture, const Shape& shape, const Slab& slab);

/// Reduces arrays on a device. As when a view downsamples, peaks and dips survive, and phases are those at the nodes.
class PictureReducer {
public:
    struct Axis {
        std::size_t extent;
        std::size_t nodes;                  ///< From `reduced_shape`.
        std::vector<std::uint32_t> places;  ///< The points to take, in this order. If it is empty, all of them.
    };

    /// `to` may have float32 in place of float64, and be real in place of complex, which gives the modulus.
    PictureReducer(Stream& stream, ElementType from, ElementType to, const std::vector<Axis>& axes);

    /// Of the array that starts at element `start` of the buffer. It waits for the stream.
    [[nodiscard]] Array reduce(const Buffer& values, std::size_t start = 0) const;

private:
    struct Pass {
        std::size_t axis, count;
        Buffer places;
    };

    Stream& stream_;
    ElementType from_, to_;
    Shape extents_, nodes_;
    std::vector<Pass> passes_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace orrery
