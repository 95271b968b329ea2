#pragma once

#include <optional>

#include "compute/cpu/packed_matrix.hpp"

namespace orrery::pulse {

/// The quasi-discrete Hankel transform of many rows of radii: M. Guizar-Sicairos and J. C. Gutiérrez-Vega, "Computation
/// of quasi-discrete Hankel transforms of integer order for propagating optical wave fields", J. Opt. Soc. Am. A 21, 53
/// (2004).
///
/// Its matrix is symmetric and its own inverse, so it is a reflection: T = 1 − 2 RᵀR, where the rows of R are an
/// orthonormal basis of half the space. Taken as a trapezoid, R makes the two products a quarter cheaper than one with
/// T.
class Hankel {
public:
    /// `times` are those of a row of the time axis. They tell whether finding R will repay its cost.
    Hankel(std::span<const double> matrix, std::size_t radii, std::size_t times, Precision precision);

    [[nodiscard]] std::size_t row_places() const { return first_->row_places(); }

    /// As `PackedMatrix::multiply`. The two arrays may change places.
    void apply(cpu::RealVectors& values, cpu::RealVectors& spare, std::size_t rows) const;

private:
    std::optional<cpu::PackedMatrix> first_, second_;  ///< Rᵀ and −2R, or T and nothing.
};

}  // namespace orrery::pulse
