#pragma once

#include <map>
#include <memory>
#include <optional>

#include "compute/cpu/block_program.hpp"
#include "compute/cpu/tiling.hpp"

namespace orrery::cpu {

/// Tables by graph id and sweep axis, so that programs which need the same one share it.
using TableCache = std::map<std::pair<std::uint64_t, std::size_t>, std::weak_ptr<AlignedMemory>>;

/// Where a bundle's planes are: plane `p` starts `p * plane_bytes` after `start`.
struct Planes {
    std::byte* start;
    std::size_t plane_bytes;

    [[nodiscard]] std::byte* operator[](std::size_t plane) const { return start + plane * plane_bytes; }
};

/// Pointwise mathematics on the bundles of one sweep, with its tables laid out in the order in which they are read.
class LineProgram {
public:
    LineProgram(const Hoisted& graph, const GridLayout& layout, const Sweep& sweep, TableCache& cache);

    /// Makes room for the threads that may call `run`.
    void prepare_threads();

    void run(std::size_t thread, const Bundle& bundle, const Call& call, std::span<const Planes> inputs,
             Planes outputs);

    /// Calls `take(output, first vector, vectors, values)` for each block.
    using Consumer = std::function<void(std::size_t, std::size_t, std::size_t, const std::byte*)>;
    void run(std::size_t thread, const Bundle& bundle, const Call& call, std::span<const Planes> inputs,
             const Consumer& take);

    /// Calls `take(start, bytes)` for each part of a table that this bundle alone reads.
    template <class Take>
    void for_own_tables(const Bundle& bundle, Take take) const {
        for (const auto& [table, dependence] : streamed_tables_) {
            take(table + table_offset(sweep_, dependence, bundle) * simd_->vector_bytes,
                 sweep_.along.count * simd_->vector_bytes);
        }
    }

private:
    BlockProgram::Frame& start(std::optional<BlockProgram::Frame>& frame, const Bundle& bundle, const Call& call,
                               std::span<const Planes> inputs) const;
    void run_block(BlockProgram::Frame& frame, const Bundle& bundle, const Call& call, std::size_t first,
                   std::size_t vectors) const;

    const GridLayout* layout_;
    const SimdKernels* simd_;
    Sweep sweep_;
    BlockProgram program_;
    std::vector<std::shared_ptr<AlignedMemory>> tables_;
    std::vector<std::pair<const std::byte*, Dependence>> streamed_tables_;
    std::vector<std::size_t> moving_leaves_, noise_leaves_;

    /// For each thread: with outputs in a field, and with outputs of its own.
    std::vector<std::optional<BlockProgram::Frame>> storing_, consuming_;
};

}  // namespace orrery::cpu
