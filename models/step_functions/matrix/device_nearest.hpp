#pragma once

#include <functional>
#include <map>

#include "compute/device/stream.hpp"
#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {

/// Selects each function's nearest among blocks of distances on a GPU, so that only those need be downloaded.
class DeviceNearest {
public:
    /// A rank takes a turn of a whole workgroup, so more than this are quicker to select on the host.
    static constexpr std::size_t max_neighbours = 256;

    /// Gives a buffer of at least so many bytes.
    using Allocate = std::function<Buffer(std::size_t)>;

    static KernelSource source(const Setup& setup, Precision precision);

    DeviceNearest(const Setup& setup, Precision precision) : setup_(setup), words_(real_bytes(precision) / 4) {}

    /// Adds a row-major block of the matrix, which begins at `first_entry` of the buffer.
    void add_block(Span rows, Span columns, std::size_t first_entry);

    /// Appends the nearest for each function of the blocks to `found`. There may be more than `neighbors` of them.
    void select(Stream& stream, const std::shared_ptr<const Kernel>& kernel, const Buffer& entries,
                const Allocate& allocate, std::vector<NearEntry>& found) const;

private:
    /// A block as its rows see it, or its columns if it is mirrored. In the layout of `nearest.kernel`.
    struct Segment {
        std::uint32_t first_entry, own_stride, other_stride, first_other, others, is_mirrored;
    };

    /// Consecutive segments of the same functions. Each of those has a workgroup, and `ranks` results.
    struct StripRecord {
        std::uint32_t first_group, first_result, ranks, first_own, first_segment, end_segment;
    };

    struct Strips {
        std::vector<StripRecord> records;
        std::vector<Segment> segments;
        std::size_t groups = 0, results = 0, max_turns = 0;
    };

    [[nodiscard]] Strips cut_strips() const;

    const Setup& setup_;
    std::size_t words_;
    std::map<Span, std::vector<Segment>> segments_;
};

}  // namespace orrery::step_functions
