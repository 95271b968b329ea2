#pragma once

#include <functional>

#include "compute/device/stream.hpp"
#include "compute/system/machine.hpp"
#include "models/step_functions/matrix/device_nearest.hpp"
#include "models/step_functions/matrix/engine.hpp"
#include "models/step_functions/matrix/packed_functions.hpp"

namespace orrery::step_functions {

/// A batch whose sums may still be on their way from the GPU.
struct PendingBatch {
    /// The batch lasts as long as this object.
    const TileBatch& wait();

    /// Lays the tiles' sums, or their peaks, one after another.
    void place(std::span<std::byte> TileSums::* which, std::byte* start);

    TileBatch batch;
    std::size_t real = 0;                         ///< The bytes of an entry.
    std::shared_ptr<const Readback> sums, peaks;  ///< If one launch computed whole tiles.
    LazyMemory assembled;                         ///< Otherwise.
};

/// Computes tiles on one stream: many tiles per launch, or one tile in pieces if memory is short.
class DeviceMerge {
public:
    /// The limit of one launch, per multiprocessor.
    static constexpr std::size_t threads_per_launch = std::size_t{1} << 15U;

    /// It computes batches of this form, with up to `max_entries` entries. Only `sums` works without float64.
    DeviceMerge(const MatrixJob& job, const PackedFunctions& functions, const Target& gpu, TileBatch::Form form,
                std::size_t max_entries);

    /// One thread per pair, rounded up to whole patches of `merge.kernel`.
    static std::size_t threads_for(Span rows, Span columns);

    /// Returns once the batch before this one is done. It calls `poll` between launches that it has to wait for.
    PendingBatch begin(std::span<const Tile> tiles, const std::function<void()>& poll);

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
        std::vector<Scaling::Ending> endings;  ///< For the same spans as `functions`, but not sorted.
        std::map<Key, std::size_t> listed;     ///< Where each span begins in `functions`.
        std::size_t threads = 0, sums = 0, max_breakpoints = 0;
    };

    [[nodiscard]] Key key_of(Side side, Span functions) const;
    [[nodiscard]] KernelSource merge_source(Term term) const;
    [[nodiscard]] KernelSource finish_source() const;
    void compile();
    [[nodiscard]] std::vector<Piece> pieces_of(const TileSums& tile) const;

    /// The bytes of the piece's functions that are not yet on the device.
    [[nodiscard]] std::size_t missing_bytes(const Piece& piece) const;

    /// Uploads the functions if necessary, and returns their index in the launch's list.
    std::size_t list(const Key& key, Launch& launch);
    void add(const Piece& piece, Launch& launch);
    Buffer table_of(std::size_t bytes);
    Buffer uploaded(std::span<const std::byte> table);
    void run(const Launch& launch, PendingBatch& pending, const std::function<void()>& poll);
    void fetch(const Launch& launch, const Buffer& sums, const Buffer& peaks, PendingBatch& pending);

    MatrixJob job_;
    const PackedFunctions& functions_;
    Stream& stream_;
    TileBatch::Form form_;
    std::size_t real_, workgroup_, max_threads_, sums_bytes_, min_table_bytes_, tiles_ = 0;
    std::shared_ptr<const Kernel> merge_, find_peaks_, finish_, select_;
    Buffer p_, constants_;
    std::weak_ptr<const Readback> last_sums_;

    /// Functions stay cached in `steps_` until it is full, because many tiles use each.
    Buffer steps_;
    std::size_t steps_used_ = 0;
    std::map<Key, std::vector<PackedFunctions::Record>> resident_;
};

}  // namespace orrery::step_functions
