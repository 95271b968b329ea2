#pragma once

#include <cstddef>
#include <vector>

#include "compute/formula/complex.hpp"

namespace orrery {

using Vector = std::vector<Complex>;

/// All that any entry varies with.
Dependence dependence_of(const Vector& v);

/// A small square matrix of graph values. Entries that are zero drop out of every product.
class Matrix {
public:
    explicit Matrix(std::size_t size, const Complex& diagonal = 0.0);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] const Vector& entries() const { return entries_; }
    Complex& operator()(std::size_t row, std::size_t column) { return entries_[row * size_ + column]; }
    const Complex& operator()(std::size_t row, std::size_t column) const { return entries_[row * size_ + column]; }

    [[nodiscard]] bool is_zero() const;
    [[nodiscard]] bool is_diagonal() const;
    [[nodiscard]] Dependence dependence() const { return dependence_of(entries_); }

private:
    std::size_t size_;
    Vector entries_;
};

Vector operator+(const Vector& a, const Vector& b);
Vector operator-(const Vector& a, const Vector& b);
Vector operator*(const Complex& factor, const Vector& a);
Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix operator*(const Complex& factor, const Matrix& a);
Matrix operator*(const Matrix& a, const Matrix& b);
Vector operator*(const Matrix& a, const Vector& v);

/// Σ |v_c|²
Real abs2(const Vector& v);

/// Re(a† b)
Real dot(const Vector& a, const Vector& b);

/// The terms of that sum.
std::vector<Real> dots(const Vector& a, const Vector& b);

/// The matrix exponential, block by block: in closed form up to 2 × 2, else by scaling and squaring. A larger block
/// is right to rounding while its largest absolute row sum, less the mean of its diagonal, is under `largest_norm`.
/// Up to some ten times that it is good to 1e-9, and beyond it is NaN: never quietly wrong.
Matrix exp(const Matrix& a, double largest_norm);

/// The largest absolute row sum.
Real norm(const Matrix& a);

}  // namespace orrery
