#include "compute/formula/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace orrery {
namespace {

template <class Entry>
Matrix matrix_of(std::size_t size, Entry entry) {
    Matrix result(size);
    for (std::size_t row = 0; row < size; ++row) {
        for (std::size_t column = 0; column < size; ++column) result(row, column) = entry(row, column);
    }
    return result;
}

template <class Entry>
Vector vector_of(std::size_t size, Entry entry) {
    Vector result;
    for (std::size_t c = 0; c < size; ++c) result.push_back(entry(c));
    return result;
}

/// For each index, the lowest index that it is coupled to, directly or not.
std::vector<std::size_t> blocks_of(const Matrix& a) {
    std::vector<std::size_t> block(a.size());
    std::iota(block.begin(), block.end(), 0);
    for (std::size_t row = 0; row < a.size(); ++row) {
        for (std::size_t column = 0; column < a.size(); ++column) {
            const std::size_t low = std::min(block[row], block[column]), high = std::max(block[row], block[column]);
            if (!a(row, column).is_zero()) std::ranges::replace(block, high, low);
        }
    }
    return block;
}

/// exp(s) (cosh δ + B sinh δ / δ), where B² = δ². The larger eigenvalue's exponential is taken out first: under strong
/// loss exp(s) would underflow while cosh δ overflows.
Matrix exp_pair(const Complex& s, const Matrix& b) {
    const Complex square = b(0, 0) * b(0, 0) + b(0, 1) * b(1, 0);
    const Complex delta = sqrt(square), decay = exp(-delta);
    const Complex series = 1.0 + square * (1.0 / 6 + square * (1.0 / 120 + square * Complex(1.0 / 5040)));
    const Complex ratio = select(less(abs2(square), 1e-6), decay * series, (1.0 - decay * decay) / (2.0 * delta));
    const Complex larger = exp(s + delta);
    return Matrix(2, larger * (1.0 + decay * decay) / 2.0) + larger * ratio * b;
}

constexpr int taylor_terms = 8;

/// exp(2^squarings B) - 1. It squares that and not the exponential, so squarings which were not needed cost no digits.
template <class Polynomial, class Multiply>
Polynomial exp_minus_one(const Polynomial& b, int squarings, Multiply times) {
    Polynomial excess = Complex(1.0 / taylor_terms) * b;
    for (int k = taylor_terms - 1; k >= 1; --k) excess = Complex(1.0 / k) * (b + times(b, excess));
    for (int k = 0; k < squarings; ++k) excess = Complex(2) * excess + times(excess, excess);
    return excess;
}

/// The same for a traceless 3 × 3 matrix. By Cayley and Hamilton B³ = p B + q, so a polynomial is three coefficients.
Matrix exp_minus_one_of_triple(const Matrix& b, int squarings) {
    const auto trace = [](const Matrix& a) { return a(0, 0) + a(1, 1) + a(2, 2); };
    const Matrix square = b * b;
    const Complex p = trace(square) * Complex(0.5), q = trace(square * b) * Complex(1.0 / 3);
    const Vector c = exp_minus_one(Vector{0.0, 1.0, 0.0}, squarings, [&](const Vector& u, const Vector& v) {
        const Complex third = u[1] * v[2] + v[1] * u[2], fourth = u[2] * v[2];
        return Vector{u[0] * v[0] + third * q, u[0] * v[1] + v[0] * u[1] + third * p + fourth * q,
                      u[0] * v[2] + v[0] * u[2] + u[1] * v[1] + fourth * p};
    });
    return Matrix(3, c[0]) + c[1] * b + c[2] * square;
}

/// B is traceless.
Matrix exp_by_squaring(const Matrix& b, double largest_norm) {
    constexpr double taylor_radius = 1.0 / 24;  // radius^8 / 9! < 2^-55
    const int squarings = static_cast<int>(std::ceil(std::log2(std::max(1.0, largest_norm / taylor_radius))));
    const Matrix small = Complex(std::ldexp(1.0, -squarings)) * b;
    const Matrix excess =
        b.size() == 3 ? exp_minus_one_of_triple(small, squarings) : exp_minus_one(small, squarings, std::multiplies());
    constexpr double last_good_radius = 0.4;  // radius^8 / 9! < 2e-9
    return Matrix(b.size(),
                  select(less(abs2(small.entries()), last_good_radius * last_good_radius), Real(1), std::nan(""))) +
           excess;
}

Matrix exp_block(const Matrix& a, double largest_norm) {
    if (a.size() == 1) return Matrix(1, exp(a(0, 0)));
    Complex mean;
    for (std::size_t c = 0; c < a.size(); ++c) mean = mean + a(c, c);
    mean = mean / Complex(static_cast<double>(a.size()));
    const Matrix traceless = a - Matrix(a.size(), mean);
    return a.size() == 2 ? exp_pair(mean, traceless) : exp(mean) * exp_by_squaring(traceless, largest_norm);
}

}  // namespace

Matrix::Matrix(std::size_t size, const Complex& diagonal) : size_(size), entries_(size * size) {
    for (std::size_t c = 0; c < size; ++c) (*this)(c, c) = diagonal;
}

bool Matrix::is_zero() const {
    return std::ranges::all_of(entries_, &Complex::is_zero);
}

bool Matrix::is_diagonal() const {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
        if (index % (size_ + 1) != 0 && !entries_[index].is_zero()) return false;
    }
    return true;
}

Dependence dependence_of(const Vector& v) {
    Dependence all = 0;
    for (const Complex& entry : v) all |= entry.dependence();
    return all;
}

Vector operator+(const Vector& a, const Vector& b) {
    return vector_of(a.size(), [&](auto c) { return a[c] + b[c]; });
}

Vector operator-(const Vector& a, const Vector& b) {
    return vector_of(a.size(), [&](auto c) { return a[c] - b[c]; });
}

Vector operator*(const Complex& factor, const Vector& a) {
    return vector_of(a.size(), [&](auto c) { return factor * a[c]; });
}

Matrix operator+(const Matrix& a, const Matrix& b) {
    return matrix_of(a.size(), [&](auto r, auto c) { return a(r, c) + b(r, c); });
}

Matrix operator-(const Matrix& a, const Matrix& b) {
    return matrix_of(a.size(), [&](auto r, auto c) { return a(r, c) - b(r, c); });
}

Matrix operator*(const Complex& factor, const Matrix& a) {
    return matrix_of(a.size(), [&](auto r, auto c) { return factor * a(r, c); });
}

Matrix operator*(const Matrix& a, const Matrix& b) {
    return matrix_of(a.size(), [&](auto r, auto c) {
        Complex sum;
        for (std::size_t k = 0; k < a.size(); ++k) sum = sum + a(r, k) * b(k, c);
        return sum;
    });
}

Vector operator*(const Matrix& a, const Vector& v) {
    return vector_of(a.size(), [&](auto r) {
        Complex sum;
        for (std::size_t k = 0; k < a.size(); ++k) sum = sum + a(r, k) * v[k];
        return sum;
    });
}

Real abs2(const Vector& v) {
    Real sum;
    for (const Complex& entry : v) sum = sum + abs2(entry);
    return sum;
}

Real dot(const Vector& a, const Vector& b) {
    Real sum;
    for (std::size_t c = 0; c < a.size(); ++c) sum = sum + dot(a[c], b[c]);
    return sum;
}

std::vector<Real> dots(const Vector& a, const Vector& b) {
    std::vector<Real> terms;
    for (std::size_t c = 0; c < a.size(); ++c) terms.push_back(dot(a[c], b[c]));
    return terms;
}

Matrix exp(const Matrix& a, double largest_norm) {
    const auto block = blocks_of(a);
    Matrix result(a.size());
    for (std::size_t first = 0; first < a.size(); ++first) {
        std::vector<std::size_t> members;
        for (std::size_t c = first; c < a.size(); ++c) {
            if (block[c] == first) members.push_back(c);
        }
        if (members.empty()) continue;
        const Matrix part = exp_block(
            matrix_of(members.size(), [&](auto r, auto c) { return a(members[r], members[c]); }), largest_norm);
        for (std::size_t r = 0; r < members.size(); ++r) {
            for (std::size_t c = 0; c < members.size(); ++c) result(members[r], members[c]) = part(r, c);
        }
    }
    return result;
}

Real norm(const Matrix& a) {
    Real largest;
    for (std::size_t row = 0; row < a.size(); ++row) {
        Real sum;
        for (std::size_t column = 0; column < a.size(); ++column) sum = sum + abs(a(row, column));
        largest = max(largest, sum);
    }
    return largest;
}

}  // namespace orrery
