#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/base/precision.hpp"

namespace orrery {

/// out(i, j) += scale Σ_k weight(k) term(a(i, k), b(k, j)), on one thread of the CPU. With the term a b this is the
/// matrix product of BLAS, which has no other terms. Each sum is taken in the same order, wherever its entry lies.
///
/// Strides count reals. The rows of `b` and `out` must have room for a whole number of SIMD vectors.
struct TileProduct {
    enum class Term : std::uint8_t {
        product,
        absolute_difference,
        squared_difference,
        greatest_difference,  ///< A maximum instead of a sum, without weights or scale.
    };

    /// The entries that are needed. Others may be changed too.
    enum class Part : std::uint8_t { all, lower_triangle, upper_triangle };

    void* out;
    std::size_t out_stride;
    const void* a;
    std::size_t a_row_stride, a_depth_stride;
    const void* b;
    std::size_t b_stride;
    std::size_t rows, columns, depth;

    Term term = Term::product;
    Part part = Part::all;
    std::size_t first_row = 0;  ///< Of these rows in the whole matrix, which places its diagonal.
    double scale = 1;
    const void* weights = nullptr;  ///< May be null for `product` alone.
};

void add_product(const TileProduct& product, Precision precision);

}  // namespace orrery
