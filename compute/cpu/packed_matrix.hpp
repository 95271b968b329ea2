#pragma once

#include "compute/cpu/vectors.hpp"

namespace orrery::cpu {

/// A real matrix, packed in panels of a few columns to multiply rows from the right. Zeros at the top and the bottom
/// of a panel cost nothing.
class PackedMatrix {
public:
    /// `entries` are in C order.
    PackedMatrix(std::span<const double> entries, std::size_t columns, Precision precision);

    /// From the start of one row to that of the next. A matrix and its transpose have the same.
    [[nodiscard]] std::size_t row_places() const { return row_places_; }

    /// Sets `out` to the product, or adds that to it. `rows` is a multiple of `SimdKernels::product_rows`.
    void multiply(std::byte* out, const std::byte* in, std::size_t rows, bool adds = false) const;

    /// `left` · this, in C order.
    [[nodiscard]] std::vector<double> multiply(std::span<const double> left) const;

private:
    struct Panel {
        std::size_t column, first_row, rows;
        std::size_t place;  ///< In `entries_`.
    };

    const SimdKernels* simd_;
    Precision precision_;
    std::size_t depth_, columns_, row_places_;
    std::vector<Panel> panels_;
    RealVectors entries_;
};

}  // namespace orrery::cpu
