#pragma once

#include "compute/batch/routine.hpp"

/// Shared by the filter and the tracker: motion models, sensor models and Gaussian filters. All build graphs, so each
/// is written once for every backend, and entries known to be zero cost nothing.
namespace orrery::estimation {

using batch::Reals;

/// A matrix of graph nodes, stored by rows.
using RealMatrix = std::vector<Reals>;

RealMatrix zeros(std::size_t rows, std::size_t columns);
RealMatrix diagonal(const Reals& entries);
RealMatrix transposed(const RealMatrix& a);
RealMatrix hstack(RealMatrix left, const RealMatrix& right);
RealMatrix vstack(RealMatrix upper, const RealMatrix& lower);
RealMatrix submatrix(const RealMatrix& a, batch::Field rows, batch::Field columns);

Real dot(const Reals& a, const Reals& b);
Reals multiply(const RealMatrix& a, const Reals& v);

/// A B
RealMatrix multiply(const RealMatrix& a, const RealMatrix& b);

/// A B'
RealMatrix multiply_transposed(const RealMatrix& a, const RealMatrix& b);

/// A B' for a product that is known to be symmetric.
RealMatrix symmetric_product(const RealMatrix& a, const RealMatrix& b);

/// `packed` lists the lower triangle row by row. `unpacked` rebuilds a lower triangular or a symmetric matrix from it.
Reals packed(const RealMatrix& a);
RealMatrix unpacked(const Reals& triangle, bool symmetric);
constexpr std::size_t triangle_size(std::size_t side) {
    return side * (side + 1) / 2;
}

/// The lower triangular L with L L' = A A', by modified Gram-Schmidt on the rows. A leading row that is not `present`
/// is treated as a unit vector orthogonal to all others. A row whose residual is at most `tolerance` times its length
/// gives a column of zeros.
RealMatrix triangular_root(RealMatrix a, const Reals& present = {}, double tolerance = 0);

/// The same for A = [[top, side], [0, bottom]], where `top` and `bottom` are lower triangular. Givens rotations clear
/// `side` from its last column backwards, which keeps `bottom` triangular and takes a third of the work. `bottom` may
/// have extra rows, which are rotated with it. In a row whose diagonal entry of `top` is 0, entries of `side` up to
/// that row's entry of `floors` count as 0.
RealMatrix joint_root(const RealMatrix& top, const RealMatrix& side, const RealMatrix& bottom,
                      const Reals& floors = {});

/// The lower triangular L with L L' = A. Pivots up to `slack` times their diagonal entry give a column of zeros.
/// Without `slack`, a matrix that is not positive definite gives NaN.
RealMatrix cholesky(const RealMatrix& a, std::optional<double> slack = std::nullopt);

/// L⁻¹ v
Reals solve_lower(const RealMatrix& lower, const Reals& v);

/// The log determinant of a triangular matrix.
Real log_determinant(const RealMatrix& lower);

/// 1 if all are finite, else 0.
Real are_finite(const Reals& values);

/// Wraps an angle into [−π, π).
Real wrapped(const Real& angle);

}  // namespace orrery::estimation
