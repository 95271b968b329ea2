#include "compute/batch/column_buffer.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "compute/base/copy.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::batch {
namespace {

template <class From, class To>
void copy_rows(std::size_t count, std::size_t length, const From* from, std::size_t from_stride, To* to,
               std::size_t to_stride) {
    const auto convert = [](From value) { return static_cast<To>(value); };
    cpu::parallel_for(count, count * length, [&](std::size_t begin, std::size_t end, std::size_t) {
        const std::size_t together = from_stride == length && to_stride == length ? end - begin : 1;
        for (std::size_t row = begin; row < end; row += together) {
            const std::span values(from + row * from_stride, together * length);
            if constexpr (std::is_same_v<From, To>) {
                bulk_copy(values, to + row * to_stride);
            } else {
                std::ranges::transform(values, to + row * to_stride, convert);
            }
        }
    });
}

}  // namespace

ColumnBuffer::ColumnBuffer(const Target& target, Extent extent, std::size_t columns)
    : stream_(target.stream),
      precision_(target.precision),
      extent_(extent),
      columns_(columns),
      tile_bits_(static_cast<std::size_t>(
          std::countr_zero(stream_ != nullptr ? device_tile : cpu::simd_kernels(precision_).lanes))) {
    if (stream_ != nullptr) buffer_ = stream_->allocate(bytes());
    if (stream_ == nullptr) host_ = AlignedMemory(bytes());
}

std::size_t ColumnBuffer::bytes(std::size_t items) const {
    return round_up(std::min(items, item(extent_.groups)), tile()) * columns_ * real_bytes(precision_);
}

std::byte* ColumnBuffer::host() const {
    if (host_.data() == nullptr) host_ = AlignedMemory(bytes());
    return host_.data();
}

void ColumnBuffer::send(std::size_t items) const {
    if (stream_ != nullptr) stream_->upload(buffer_, 0, {host(), bytes(items)});
}

void ColumnBuffer::fetch_together(std::initializer_list<std::pair<const ColumnBuffer*, std::size_t>> buffers) {
    Stream* const stream = buffers.begin()->first->stream_;
    if (stream == nullptr) return;
    std::vector<Download> parts;
    for (const auto& [buffer, items] : buffers)
        parts.push_back({&buffer->buffer_, 0, {buffer->host(), buffer->bytes(items)}});
    stream->download(parts);
}

/// Calls `move(cell, its place among the rows)`.
template <class Move>
void ColumnBuffer::for_each_cell(Field field, std::size_t first, std::size_t count, std::size_t stride,
                                 Move move) const {
    std::byte* const memory = host();
    const auto move_items = [&](std::size_t begin, std::size_t end) {
        with_real_type(precision_, [&]<class T>(T) {
            const std::size_t width = tile();
            for (std::size_t done = begin; done < end;) {
                const std::size_t lanes = std::min(end - done, width - ((first + done) & (width - 1)));
                T* vector = reinterpret_cast<T*>(memory) + place(first + done, field.first);
                for (std::size_t column = 0; column < field.count; ++column, vector += width) {
                    const std::size_t row = done * stride + column;
#pragma GCC unroll 8
                    for (std::size_t lane = 0; lane < lanes; ++lane) move(vector[lane], row + lane * stride);
                }
                done += lanes;
            }
        });
    };
    // On the CPU each thread has buffers of its own.
    if (stream_ == nullptr || stride == 0) {
        move_items(0, count);
        return;
    }
    cpu::parallel_for(divide_up(count, tile()), count * field.count / 4,
                      [&](std::size_t begin, std::size_t end, std::size_t) {
                          move_items(begin * tile(), std::min(end * tile(), count));
                      });
}

void ColumnBuffer::put(Field field, std::size_t first, std::size_t count, const double* rows,
                       std::size_t stride) const {
    for_each_cell(field, first, count, stride,
                  [rows]<class T>(T& cell, std::size_t at) { cell = static_cast<T>(rows[at]); });
}

void ColumnBuffer::get(Field field, std::size_t first, std::size_t count, double* rows, std::size_t stride) const {
    for_each_cell(field, first, count, stride, [rows](auto cell, std::size_t at) { rows[at] = cell; });
}

void ColumnBuffer::get(Field field, std::size_t first, std::size_t count, std::byte* rows, std::size_t stride) const {
    for_each_cell(field, first, count, stride,
                  [rows]<class T>(T cell, std::size_t at) { reinterpret_cast<T*>(rows)[at] = cell; });
}

void ColumnBuffer::get(const Row& row, std::size_t count, std::byte* rows, std::size_t stride) const {
    with_real_type(precision_, [&]<class T>(T) {
        const std::size_t width = tile(), columns = row.field.count;
        for (std::size_t item = 0; item < count; ++item) {
            const T* cells = reinterpret_cast<const T*>(host()) + place(item, row.field.first);
            T* to = reinterpret_cast<T*>(rows) + item * stride;
            for (std::size_t k = 0; k < row.repeats; ++k, cells += row.spacing * width) {
                for (std::size_t column = 0; column < columns; ++column) *to++ = cells[column * width];
            }
        }
    });
}

KernelSource ColumnBuffer::transposition(Precision precision) {
    KernelSource source{.precision = precision, .workgroup = 4 * device_tile};
    return source.include("compute/batch/kernels/sheet.kernel").include("compute/batch/kernels/transpose.kernel");
}

void ColumnBuffer::transpose(const Row& row, std::size_t count, const Buffer& rows, std::size_t stride,
                             bool to_rows) const {
    const KernelSource source = transposition(precision_);
    stream_->launch(stream_->device().kernel(source),
                    divide_up(count, device_tile) * divide_up(row.length(), source.workgroup / device_tile),
                    {{"cells", buffer_},
                     {"rows", rows},
                     {"to_rows", std::size_t{to_rows ? 1U : 0U}},
                     {"count", count},
                     {"members", extent_.members},
                     {"width", columns_},
                     {"first_column", row.field.first},
                     {"columns", row.field.count},
                     {"spacing", row.spacing},
                     {"row_length", row.length()},
                     {"stride", stride}});
}

void ColumnBuffer::upload(Field field, std::size_t count, const double* rows, std::size_t stride) const {
    if (stream_ == nullptr) {
        for (std::size_t row = 0; row < count; row += capacity())
            put(field, item(row / capacity()), std::min(capacity(), count - row), rows + row * stride, stride);
        return;
    }
    const std::size_t row_bytes = field.count * real_bytes(precision_);
    if (count * row_bytes == 0) return;
    const Buffer packed = stream_->allocate((stride == 0 ? 1 : count) * row_bytes);
    const auto fill = [&](std::size_t offset, std::span<std::byte> piece) {
        with_real_type(precision_, [&]<class T>(T) {
            copy_rows(piece.size() / row_bytes, field.count, rows + offset / row_bytes * stride, stride,
                      reinterpret_cast<T*>(piece.data()), field.count);
        });
    };
    stream_->upload_in_pieces(packed, 0, packed.size(), fill, row_bytes);
    transpose({field}, count, packed, stride == 0 ? 0 : field.count, false);
}

void ColumnBuffer::download(Field field, std::size_t count, double* rows, std::size_t stride) const {
    if (stream_ == nullptr) {
        for (std::size_t row = 0; row < count; row += capacity())
            get(field, item(row / capacity()), std::min(capacity(), count - row), rows + row * stride, stride);
        return;
    }
    const std::size_t row_bytes = field.count * real_bytes(precision_);
    download_in_pieces({field}, count, [&](std::size_t offset, std::span<const std::byte> piece) {
        with_real_type(precision_, [&]<class T>(T) {
            copy_rows(piece.size() / row_bytes, field.count, reinterpret_cast<const T*>(piece.data()), field.count,
                      rows + offset / row_bytes * stride, stride);
        });
    });
}

void ColumnBuffer::download_in_pieces(const Row& row, std::size_t count, const TakePiece& take) const {
    const std::size_t row_bytes = row.length() * real_bytes(precision_);
    if (count * row_bytes == 0) return;
    const Buffer packed = stream_->allocate(count * row_bytes);
    transpose(row, count, packed, row.length(), true);
    stream_->download_in_pieces(packed, packed.size(), take, row_bytes);
}

void ColumnBuffer::gather(std::size_t first_column, const ColumnBuffer& from, Field field,
                          std::span<const std::uint32_t> sources) const {
    if (stream_ != nullptr) {
        // Of few sizes, since the pool keeps a buffer of each.
        const Buffer list = stream_->allocate(std::bit_ceil(sources.size_bytes()));
        stream_->upload(list, 0, std::as_bytes(sources));
        gather(first_column, from, field, list, sources.size());
        return;
    }
    with_real_type(precision_, [&]<class T>(T) {
        const T* const in = reinterpret_cast<const T*>(from.host());
        T* const out = reinterpret_cast<T*>(host());
        const std::size_t width = tile(), end = field.count * width;
        for (std::size_t k = 0; k < sources.size(); ++k) {
            const T* source = in + from.place(sources[k], field.first);
            T* target = out + place(k, first_column);
#pragma GCC unroll 4
            for (std::size_t at = 0; at < end; at += width) target[at] = source[at];
        }
    });
}

void ColumnBuffer::gather(std::size_t first_column, const ColumnBuffer& from, Field field, const Buffer& sources,
                          std::size_t count) const {
    KernelSource source{.precision = precision_};
    source.include("compute/batch/kernels/sheet.kernel").include("compute/batch/kernels/gather.kernel");
    stream_->launch(stream_->device().kernel(source), divide_up(count, source.workgroup),
                    {{"from", from.buffer_},
                     {"to", buffer_},
                     {"sources", sources},
                     {"count", count},
                     {"columns", field.count},
                     {"from_first", field.first},
                     {"from_width", from.columns_},
                     {"to_first", first_column},
                     {"to_width", columns_}});
}

}  // namespace orrery::batch
