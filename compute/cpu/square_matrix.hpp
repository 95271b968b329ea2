#pragma once

#include "compute/cpu/vectors.hpp"

namespace orrery::cpu {

/// A real matrix, packed to multiply rows from the right.
class SquareMatrix {
public:
    SquareMatrix(std::span<const double> entries, std::size_t size, Precision precision);

    /// From the start of one row to that of the next.
    [[nodiscard]] std::size_t row_places() const { return row_places_; }

    /// `rows` is a multiple of `SimdKernels::product_rows`.
    void multiply(std::byte* out, const std::byte* in, std::size_t rows) const;

    /// `left` · this, for a square in C order.
    [[nodiscard]] std::vector<double> multiply(std::span<const double> left) const;

private:
    const SimdKernels* simd_;
    Precision precision_;
    std::size_t size_, row_places_;
    RealVectors panels_;
};

}  // namespace orrery::cpu
