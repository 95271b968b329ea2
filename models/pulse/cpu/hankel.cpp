#include "models/pulse/cpu/hankel.hpp"

#include <Eigen/QR>

namespace orrery::pulse {
namespace {

/// With fewer, T is its own inverse only to more than rounding, and the products are too short to gain.
constexpr std::size_t least_reflected_radii = 128;

using Eigen::MatrixXd;

MatrixXd trapezoid_of(const MatrixXd& reflection) {
    const Eigen::Index size = reflection.rows();
    const MatrixXd projection = (MatrixXd::Identity(size, size) - reflection) / 2;
    const Eigen::Index rank = std::lround(projection.trace());
    const MatrixXd basis = projection.colPivHouseholderQr().householderQ() * MatrixXd::Identity(size, rank);
    return basis.transpose().householderQr().matrixQR().triangularView<Eigen::Upper>();
}

/// Eigen stores columns, so this gives the transpose in C order.
cpu::PackedMatrix transposed(const MatrixXd& matrix, Precision precision) {
    return {
        {matrix.data(), static_cast<std::size_t>(matrix.size())}, static_cast<std::size_t>(matrix.rows()), precision};
}

}  // namespace

Hankel::Hankel(std::span<const double> matrix, std::size_t radii, std::size_t times, Precision precision) {
    if (radii < least_reflected_radii || times < radii) {
        first_.emplace(matrix, radii, precision);
        return;
    }
    const auto size = static_cast<Eigen::Index>(radii);
    const MatrixXd r = trapezoid_of(MatrixXd::Map(matrix.data(), size, size));
    first_ = transposed(r, precision);
    second_ = transposed(-2 * r.transpose(), precision);
}

void Hankel::apply(cpu::RealVectors& values, cpu::RealVectors& spare, std::size_t rows) const {
    first_->multiply(spare.at(), values.at(), rows);
    if (second_) {
        second_->multiply(values.at(), spare.at(), rows, true);
    } else {
        std::swap(values, spare);
    }
}

}  // namespace orrery::pulse
