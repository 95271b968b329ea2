#include "compute/cpu/packed_matrix.hpp"

#include <algorithm>

namespace orrery::cpu {

// The odd vector at the end of a row keeps the rows out of each other's cache sets.
PackedMatrix::PackedMatrix(std::span<const double> entries, std::size_t columns, Precision precision)
    : simd_(&simd_kernels(precision)),
      precision_(precision),
      depth_(entries.size() / columns),
      columns_(columns),
      row_places_(round_up(std::max(depth_, columns), 2 * simd_->lanes) + simd_->lanes),
      entries_(depth_ * round_up(columns, 2 * simd_->lanes), precision) {
    const std::size_t width = 2 * simd_->lanes;
    for (std::size_t column = 0, place = 0; column < columns; column += width) {
        const auto part = [&](std::size_t row) {
            return entries.subspan(row * columns + column, std::min(width, columns - column));
        };
        const auto is_zero = [&](std::size_t row) { return std::ranges::count(part(row), 0) == std::ssize(part(row)); };
        std::size_t first = 0, end = depth_;
        while (first < end && is_zero(first)) ++first;
        while (first < end && is_zero(end - 1)) --end;
        panels_.push_back({column, first, end - first, place});
        for (std::size_t row = first; row < end; ++row, place += width) {
            for (std::size_t k = 0; k < part(row).size(); ++k) entries_.set(place + k, part(row)[k]);
        }
    }
}

void PackedMatrix::multiply(std::byte* out, const std::byte* in, std::size_t rows, bool adds) const {
    const std::size_t real = real_bytes(precision_), row_bytes = row_places_ * real;
    // A few rows stay in the first-level cache while a block of panels that fits the second passes by.
    constexpr std::size_t block_bytes = std::size_t{600} << 10U;
    const std::size_t block = divide_up(block_bytes, 2 * simd_->vector_bytes * depth_);
    for (std::size_t first = 0; first < panels_.size(); first += block) {
        for (std::size_t row = 0; row < rows; row += SimdKernels::product_rows) {
            for (const Panel& panel : std::span(panels_).subspan(first, std::min(block, panels_.size() - first)))
                simd_->panel_product(out + row * row_bytes + panel.column * real,
                                     in + row * row_bytes + panel.first_row * real, row_bytes, entries_.at(panel.place),
                                     panel.rows, adds);
        }
    }
}

std::vector<double> PackedMatrix::multiply(std::span<const double> left) const {
    const std::size_t rows = left.size() / depth_, padded = round_up(rows, SimdKernels::product_rows);
    const RealVectors in(padded * row_places_, precision_), out(padded * row_places_, precision_);
    for (std::size_t k = 0; k < left.size(); ++k) in.set(k / depth_ * row_places_ + k % depth_, left[k]);
    multiply(out.at(), in.at(), padded);
    std::vector<double> product(rows * columns_);
    for (std::size_t k = 0; k < product.size(); ++k) product[k] = out[k / columns_ * row_places_ + k % columns_];
    return product;
}

}  // namespace orrery::cpu
