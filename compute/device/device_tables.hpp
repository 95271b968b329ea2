#pragma once

#include <span>

#include "compute/device/call_queue.hpp"

namespace orrery {

/// A graph of the point alone, and where its values go in a buffer of reals.
struct TablePlace {
    Real graph;
    std::size_t first;
};

/// Computes tables in float64, and stores them in the grid's precision in `buffers`, one for each queue. The host
/// computes what depends on one axis, and the devices combine that into the large tables where they can.
void fill_tables(std::span<const TablePlace> tables, std::span<CallQueue* const> queues,
                 std::span<const Buffer> buffers);

}  // namespace orrery
