#pragma once

#include <stop_token>

#include "compute/device/stream.hpp"
#include "models/step_functions/matrix/engine.hpp"
#include "models/step_functions/matrix/packed_functions.hpp"

namespace orrery::step_functions {

/// Computes tiles on one stream: many in a launch, or one in as small pieces as its memory demands.
class DeviceMerge {
public:
    /// No call of `compute` may have more than `most_entries`.
    DeviceMerge(const Assignment& assignment, const PackedFunctions& functions, Stream& stream,
                std::size_t memory_bytes, std::size_t most_entries);

    /// One for each pair, and those that fill up the patches of `merge.kernel`.
    static std::size_t threads_for(Span rows, Span columns);

    /// After a stop the sums mean nothing.
    void compute(std::span<const TileSums> tiles, const std::stop_token& stop);

private:
    using Key = std::pair<Side, Span>;

    struct Piece {
        const TileSums* of;
        Span rows, columns;
    };

    /// A piece as the kernel reads it. The first row and column are places in the launch's list of functions.
    struct PieceRecord {
        std::uint32_t first_thread, first_sum, rows, columns, first_row, first_column, is_symmetric;
    };

    /// The pieces that are computed together.
    struct Launch {
        std::vector<Piece> pieces;
        std::vector<PieceRecord> records;
        std::vector<PackedFunctions::Record> functions;
        std::map<Key, std::size_t> listed;  ///< Where these begin in `functions`.
        std::size_t threads = 0, sums = 0, most_breakpoints = 0;
    };

    [[nodiscard]] Key key_of(Side side, Span functions) const;
    [[nodiscard]] std::shared_ptr<const Kernel> kernel_for(Term term) const;
    [[nodiscard]] std::vector<Piece> pieces_of(const TileSums& tile) const;

    /// What the piece needs that is not on the device.
    [[nodiscard]] std::size_t missing_bytes(const Piece& piece) const;

    /// Uploads them if need be, and returns their place in the launch's list.
    std::size_t list(const Key& key, Launch& launch);
    void add(const Piece& piece, Launch& launch);
    Buffer uploaded(std::span<const std::byte> table);
    void run(const Launch& launch, const std::stop_token& stop);
    void fetch(const Launch& launch);

    Assignment job_;
    const PackedFunctions& functions_;
    Stream& stream_;
    std::size_t real_, workgroup_, most_threads_, least_table_bytes_;
    std::shared_ptr<const Kernel> merge_, find_peaks_;
    Buffer p_, sums_, peaks_;

    /// Functions stay in `steps_` until it is full, as each is wanted for many tiles.
    Buffer steps_;
    std::size_t steps_used_ = 0;
    std::map<Key, std::vector<PackedFunctions::Record>> resident_;
};

}  // namespace orrery::step_functions
