#pragma once

#include "compute/cpu/row_transform.hpp"

namespace orrery::cpu {

/// Forward, a product with one factor for each mode, and back, on rows that lie as those of a RowTransform.
///
/// Real rows cost about half as much. x^N − 1 splits into x^(N/2) − 1, which is a real row again, and the conjugate
/// pair x^(N/4) ∓ i, of which one is enough. Unlike the usual packing this needs no mirrored modes, so the spectrum can
/// stay in any order.
class RowFilter {
public:
    /// The factors must hold the 1/N of the way back. For real rows they must be those of a real response.
    RowFilter(std::span<const std::complex<double>> factors, std::size_t spread, Precision precision, bool is_real);

    [[nodiscard]] std::size_t scratch_bytes() const;

    /// Of a real row `im` is only room. `is_shared` is as in `Way`.
    void run(Line row, std::byte* scratch, bool is_shared = false) const;

private:
    struct Piece {
        RowTransform transform;
        ComplexVectors factors, twist;
    };

    void split(const Piece& piece, Line row, bool back, bool is_shared) const;
    void filter(const Piece& piece, Line row, std::byte* scratch, bool is_shared) const;

    const SimdKernels* simd_;
    bool is_real_;
    std::vector<Piece> pieces_;  ///< What is split off, and last what is left.
};

}  // namespace orrery::cpu
