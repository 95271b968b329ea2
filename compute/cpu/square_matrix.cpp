#include "compute/cpu/square_matrix.hpp"

namespace orrery::cpu {

// The odd vector at the end of a row keeps the rows out of each other's cache sets.
SquareMatrix::SquareMatrix(std::span<const double> entries, std::size_t size, Precision precision)
    : simd_(&simd_kernels(precision)),
      precision_(precision),
      size_(size),
      row_places_(round_up(size, 2 * simd_->lanes) + simd_->lanes),
      panels_(size * row_places_, precision) {
    const std::size_t width = 2 * simd_->lanes;
    for (std::size_t row = 0; row < size; ++row) {
        for (std::size_t column = 0; column < size; ++column)
            panels_.set((column / width * size + row) * width + column % width, entries[row * size + column]);
    }
}

void SquareMatrix::multiply(std::byte* out, const std::byte* in, std::size_t rows) const {
    const std::size_t real = real_bytes(precision_), row_bytes = row_places_ * real;
    // A few rows stay in the first-level cache while a block of panels that fits the second passes by.
    constexpr std::size_t block_bytes = std::size_t{600} << 10U;
    const std::size_t width = 2 * simd_->lanes,
                      block = round_up(std::max<std::size_t>(block_bytes / (size_ * real), 1), width);
    for (std::size_t first = 0; first < size_; first += block) {
        for (std::size_t row = 0; row < rows; row += SimdKernels::product_rows) {
            for (std::size_t column = first; column < std::min(first + block, size_); column += width)
                simd_->panel_product(out + row * row_bytes + column * real, in + row * row_bytes, row_bytes,
                                     panels_.at(column * size_), size_);
        }
    }
}

std::vector<double> SquareMatrix::multiply(std::span<const double> left) const {
    const std::size_t rows = round_up(size_, SimdKernels::product_rows);
    const RealVectors in(rows * row_places_, precision_), out(rows * row_places_, precision_);
    for (std::size_t k = 0; k < left.size(); ++k) in.set(k / size_ * row_places_ + k % size_, left[k]);
    multiply(out.at(), in.at(), rows);
    std::vector<double> product(left.size());
    for (std::size_t k = 0; k < left.size(); ++k) product[k] = out[k / size_ * row_places_ + k % size_];
    return product;
}

}  // namespace orrery::cpu
