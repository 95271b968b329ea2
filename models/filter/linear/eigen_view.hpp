#pragma once

#include <Eigen/Dense>

#include "compute/arrays/dense_matrix.hpp"

namespace orrery::filter {

using EigenRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using EigenView = Eigen::Map<EigenRows, Eigen::Unaligned, Eigen::OuterStride<>>;

inline Eigen::Index signed_index(std::size_t index) {
    return static_cast<Eigen::Index>(index);
}

inline EigenView view_of(const DenseMatrix& matrix) {
    return {matrix[0], signed_index(matrix.rows()), signed_index(matrix.columns()),
            Eigen::OuterStride<>(signed_index(matrix.stride()))};
}

template <class Entries>
DenseMatrix copy_of(const Entries& entries) {
    DenseMatrix matrix(static_cast<std::size_t>(entries.rows()), static_cast<std::size_t>(entries.cols()));
    view_of(matrix) = entries;
    return matrix;
}

/// Rotates the rows until the first `columns` columns are upper triangular, with no negative entry on the diagonal.
inline void triangularise(EigenRows& rows, Eigen::Index columns) {
    const Eigen::HouseholderQR<Eigen::MatrixXd> qr(rows.leftCols(columns));
    rows.rightCols(rows.cols() - columns).applyOnTheLeft(qr.householderQ().transpose());
    rows.leftCols(columns) = qr.matrixQR().triangularView<Eigen::Upper>();
    for (Eigen::Index k = 0; k < columns; ++k) {
        if (rows(k, k) < 0) rows.row(k) *= -1;
    }
}

}  // namespace orrery::filter
