#pragma once

#include "compute/batch/routine.hpp"
#include "compute/device/stream.hpp"
#include "compute/system/machine.hpp"
#include "compute/target.hpp"

namespace orrery::batch {

struct Extent {
    std::size_t members = 1, groups = 1;
};

/// The columns that make up an item's row: a field, repeated at equal distances.
struct Row {
    Field field;
    std::size_t repeats = 1, spacing = 0;

    [[nodiscard]] std::size_t length() const { return repeats * field.count; }
};

/// Columns of reals for many items, where the target computes. Items lie in tiles of one SIMD vector or one warp, each
/// tile with all its columns, and a group begins a tile.
///
/// The host works on its own copy of a device's buffer, which `send` and `fetch` bring into step. On the CPU they do
/// nothing. Large arrays had better go by `upload` and `download`, which make no such copy.
class ColumnBuffer {
public:
    /// As in `kernels/sheet.kernel`.
    static constexpr std::size_t device_tile = 32;

    ColumnBuffer() = default;
    ColumnBuffer(const Target& target, Extent extent, std::size_t columns);

    [[nodiscard]] std::size_t columns() const { return columns_; }
    [[nodiscard]] std::size_t tile() const { return std::size_t{1} << tile_bits_; }
    [[nodiscard]] std::size_t capacity() const { return extent_.members; }
    [[nodiscard]] bool has_one_item() const { return extent_.members == 1 && extent_.groups == 1; }
    [[nodiscard]] std::size_t item(std::size_t group, std::size_t member = 0) const {
        return group * round_up(extent_.members, tile()) + member;
    }
    [[nodiscard]] std::size_t place(std::size_t item, std::size_t column) const {
        return (((item >> tile_bits_) * columns_ + column) << tile_bits_) + (item & (tile() - 1));
    }

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    [[nodiscard]] std::byte* host() const;

    /// Of all tiles, or of those of the first so many items.
    void send(std::size_t items = SIZE_MAX) const;
    void fetch(std::size_t items = SIZE_MAX) const { fetch_together({{this, items}}); }

    /// Buffers of one target, each with its number of items, for one wait.
    static void fetch_together(std::initializer_list<std::pair<const ColumnBuffer*, std::size_t>> buffers);

    /// A row for each of `count` items from `first` on. Rows begin `stride` numbers apart; with 0 all get the same.
    void put(Field field, std::size_t first, std::size_t count, const double* rows, std::size_t stride) const;
    void get(Field field, std::size_t first, std::size_t count, double* rows, std::size_t stride) const;

    /// The same in the buffer's own precision.
    void get(Field field, std::size_t first, std::size_t count, std::byte* rows, std::size_t stride) const;
    void get(const Row& row, std::size_t count, std::byte* rows, std::size_t stride) const;

    /// Like `put` and `get`, but to and from the target's memory. Rows cross to a device as they lie, and are
    /// transposed there. They belong to the first `count` members, group after group.
    void upload(Field field, std::size_t count, const double* rows, std::size_t stride) const;
    void download(Field field, std::size_t count, double* rows, std::size_t stride) const;

    /// Only on a device: `take` reads whole rows from the stream's staging memory, in the buffer's precision.
    void download_in_pieces(const Row& row, std::size_t count, const TakePiece& take) const;

    /// The kernel of those three.
    static KernelSource transposition(Precision precision);

    [[nodiscard]] double at(std::size_t item, std::size_t column) const {
        const std::byte* cells = host();
        return precision_ == Precision::float32 ? reinterpret_cast<const float*>(cells)[place(item, column)]
                                                : reinterpret_cast<const double*>(cells)[place(item, column)];
    }

    /// Item k gets the field of item `sources[k]` of another buffer, from `first_column` on. This is done on the
    /// target.
    void gather(std::size_t first_column, const ColumnBuffer& from, Field field,
                std::span<const std::uint32_t> sources) const;
    void gather(std::size_t first_column, const ColumnBuffer& from, Field field, const Buffer& sources,
                std::size_t count) const;

private:
    [[nodiscard]] std::size_t bytes(std::size_t items = SIZE_MAX) const;

    void transpose(const Row& row, std::size_t count, const Buffer& rows, std::size_t stride, bool to_rows) const;

    template <class Move>
    void for_each_cell(Field field, std::size_t first, std::size_t count, std::size_t stride, Move move) const;

    Stream* stream_ = nullptr;
    Precision precision_ = Precision::float64;
    Extent extent_{0, 0};
    std::size_t columns_ = 0, tile_bits_ = 0;
    mutable AlignedMemory host_;  ///< Of a device's buffer, made when it is first needed.
    Buffer buffer_;
};

/// A buffer from one of its columns on.
struct Port {
    const ColumnBuffer* buffer = nullptr;
    std::size_t first_column = 0, columns_per_step = 0;

    [[nodiscard]] Port at_step(std::size_t step) const {
        return {buffer, first_column + step * columns_per_step, columns_per_step};
    }
};

}  // namespace orrery::batch
