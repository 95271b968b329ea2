#pragma once

#include <stop_token>

#include "compute/device/stream.hpp"
#include "models/step_functions/matrix/engine.hpp"
#include "models/step_functions/matrix/packed_functions.hpp"

namespace orrery::step_functions {

/// Computes tiles on one stream: many tiles per launch, or one tile in pieces if memory is short.
class DeviceMerge {
public:
    /// `max_entries` limits the entries of one call of `compute`.
    DeviceMerge(const MatrixJob& job, const PackedFunctions& functions, const Target& gpu, std::size_t max_entries);

    /// One thread per pair, rounded up to whole patches of `merge.kernel`.
    static std::size_t threads_for(Span rows, Span columns);

    /// The sums are undefined after a stop request.
    void compute(std::span<const TileSums> tiles, const std::stop_token& stop);

    /// The device's label, and the tiles that it has computed.
    [[nodiscard]] std::pair<std::string, std::size_t> share() const {
        return {stream_.device().info().label(), tiles_};
    }

private:
    using Key = std::pair<Side, Span>;

    struct Piece {
        const TileSums* of;
        Span rows, columns;
    };

    /// A piece in the kernel's layout. The first row and column index the launch's list of functions.
    struct PieceRecord {
        std::uint32_t first_thread, first_sum, rows, columns, first_row, first_column, is_symmetric;
    };

    /// The pieces that are computed together.
    struct Launch {
        std::vector<Piece> pieces;
        std::vector<PieceRecord> records;
        std::vector<PackedFunctions::Record> functions;
        std::map<Key, std::size_t> listed;  ///< Where each span begins in `functions`.
        std::size_t threads = 0, sums = 0, max_breakpoints = 0;
    };

    [[nodiscard]] Key key_of(Side side, Span functions) const;
    [[nodiscard]] std::shared_ptr<const Kernel> kernel_for(Term term) const;
    [[nodiscard]] std::vector<Piece> pieces_of(const TileSums& tile) const;

    /// The bytes of the piece's functions that are not yet on the device.
    [[nodiscard]] std::size_t missing_bytes(const Piece& piece) const;

    /// Uploads the functions if necessary, and returns their index in the launch's list.
    std::size_t list(const Key& key, Launch& launch);
    void add(const Piece& piece, Launch& launch);
    Buffer uploaded(std::span<const std::byte> table);
    void run(const Launch& launch, const std::stop_token& stop);
    void fetch(const Launch& launch);

    MatrixJob job_;
    const PackedFunctions& functions_;
    Stream& stream_;
    std::size_t real_, workgroup_, max_threads_, min_table_bytes_, tiles_ = 0;
    std::shared_ptr<const Kernel> merge_, find_peaks_;
    Buffer p_, sums_, peaks_;

    /// Functions stay cached in `steps_` until it is full, because many tiles use each.
    Buffer steps_;
    std::size_t steps_used_ = 0;
    std::map<Key, std::vector<PackedFunctions::Record>> resident_;
};

}  // namespace orrery::step_functions
