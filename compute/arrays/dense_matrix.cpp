#include "compute/arrays/dense_matrix.hpp"

#include <algorithm>

#include "compute/arrays/tile_product.hpp"
#include "compute/base/error.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery {
namespace {

/// As in `product.kernel`.
constexpr std::size_t device_tile_side = 32, device_tile_depth = 16, device_tile_threads = 64;

/// Calls `visit(i, j)` for j < `end(i)`, in blocks that fit the cache whichever index runs along a row.
template <class End, class Visit>
void for_each_in_blocks(std::size_t rows, End end, Visit visit) {
    constexpr std::size_t block = 32;
    for (std::size_t top = 0; top < rows; top += block) {
        const std::size_t bottom = std::min(top + block, rows);
        for (std::size_t left = 0; left < end(bottom - 1); left += block) {
            for (std::size_t i = top; i < bottom; ++i) {
                for (std::size_t j = left, right = std::min(left + block, end(i)); j < right; ++j) visit(i, j);
            }
        }
    }
}

}  // namespace

DenseMatrix::DenseMatrix(std::size_t rows, std::size_t columns)
    : rows_(rows), columns_(columns), storage_(std::make_shared<Storage>()) {
    storage_->host.resize(rows * stride());
}

DenseMatrix DenseMatrix::identity(std::size_t size) {
    DenseMatrix unit(size, size);
    for (std::size_t k = 0; k < size; ++k) unit[k][k] = 1;
    return unit;
}

DenseMatrix DenseMatrix::transposed() const {
    DenseMatrix turned(columns_, rows_);
    for_each_in_blocks(
        rows_, [&](std::size_t) { return columns_; },
        [from = (*this)[0], to = turned[0], across = stride(), down = turned.stride()](std::size_t i, std::size_t j) {
            to[j * down + i] = from[i * across + j];
        });
    return turned;
}

void DenseMatrix::fetch() const {
    if (storage_->stream == nullptr) return;
    storage_->host.resize(rows_ * stride());
    storage_->stream->download(storage_->device, 0, std::as_writable_bytes(std::span(storage_->host)));
}

void DenseMatrix::move_to_host() const {
    if (!storage_ || storage_->stream == nullptr) return;
    if (storage_->host.empty()) fetch();
    storage_->stream = nullptr;
    storage_->device = {};
}

const Buffer& DenseMatrix::on(Stream& stream) const {
    if (storage_->stream == nullptr) storage_->device = stream.allocate_from(std::as_bytes(std::span(storage_->host)));
    storage_->stream = &stream;
    return storage_->device;
}

DenseProducts::DenseProducts(const Target& target) : stream_(target.stream) {
    if (stream_ == nullptr) return;
    if (!stream_->device().info().float64)
        throw DeviceError("large matrices are multiplied in float64, which this device lacks. Use --backend cpu");
    KernelSource source{.workgroup = device_tile_threads};
    kernel_ = stream_->device().kernel(source.include("compute/arrays/product.kernel"));
}

DenseMatrix DenseProducts::operator()(const DenseMatrix& a, const DenseMatrix& b, const ProductForm& form) const {
    const std::size_t rows = form.transposes_a ? a.columns() : a.rows(), columns = b.columns(), depth = b.rows();
    if (stream_ != nullptr && rows * columns * depth > 0) return on_device(a, b, form);
    DenseMatrix out(rows, columns);
    if (form.addend) std::copy_n(form.addend[0], rows * out.stride(), out[0]);
    const TileProduct whole{.out = out[0],
                            .out_stride = out.stride(),
                            .a = a[0],
                            .a_row_stride = form.transposes_a ? 1 : a.stride(),
                            .a_depth_stride = form.transposes_a ? a.stride() : 1,
                            .b = b[0],
                            .b_stride = b.stride(),
                            .columns = columns,
                            .depth = depth,
                            .part = form.is_symmetric ? TileProduct::Part::lower_triangle : TileProduct::Part::all,
                            .scale = form.subtracts ? -1.0 : 1.0};
    constexpr std::size_t band = 120;  // So many rows of `a` stay in the second-level cache.
    const auto multiply_bands = [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
        for (std::size_t first = begin * band; first < std::min(end * band, rows); first += band) {
            TileProduct part = whole;
            part.out = out[first];
            part.a = a[0] + first * whole.a_row_stride;
            part.rows = std::min(band, rows - first);
            part.first_row = first;
            add_product(part, Precision::float64);
        }
    };
    cpu::parallel_for(divide_up(rows, band), rows * columns * depth / 32, std::ref(multiply_bands));
    if (form.is_symmetric)
        for_each_in_blocks(rows, std::identity(),
                           [entries = out[0], stride = out.stride()](std::size_t i, std::size_t j) {
                               entries[j * stride + i] = entries[i * stride + j];
                           });
    return out;
}

DenseMatrix DenseProducts::on_device(const DenseMatrix& a, const DenseMatrix& b, const ProductForm& form) const {
    DenseMatrix out;
    out.rows_ = form.transposes_a ? a.columns() : a.rows();
    out.columns_ = b.columns();
    out.storage_ =
        std::make_shared<DenseMatrix::Storage>(std::vector<double>(), stream_, stream_->allocate(out.bytes()));
    const auto flag = [](bool is_set) { return std::size_t{is_set ? 1U : 0U}; };
    stream_->launch(kernel_, divide_up(out.rows_, device_tile_side) * divide_up(out.stride(), device_tile_side),
                    {{"to", out.storage_->device},
                     {"a", a.on(*stream_)},
                     {"b", b.on(*stream_)},
                     {"addend", (form.addend ? form.addend : out).on(*stream_)},
                     {"rows", out.rows_},
                     {"columns", out.columns_},
                     {"depth", b.rows()},
                     {"stride", out.stride()},
                     {"a_row_stride", form.transposes_a ? 1 : a.stride()},
                     {"a_depth_stride", form.transposes_a ? a.stride() : 1},
                     {"adds", flag(static_cast<bool>(form.addend))},
                     {"subtracts", flag(form.subtracts)},
                     {"is_symmetric", flag(form.is_symmetric)}},
                    2 * round_up(b.rows(), device_tile_depth));
    return out;
}

}  // namespace orrery
