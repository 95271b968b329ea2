#include "models/estimation/algebra.hpp"

#include <numbers>
#include <utility>

namespace orrery::estimation {
namespace {

/// start − Σ a_k b_k over the first `count`.
Real subtract_dot(Real start, const Reals& a, const Reals& b, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
        if (!a[k].is(0) && !b[k].is(0)) start = start - a[k] * b[k];
    }
    return start;
}

Real reciprocal_or_zero(const Real& length) {
    return select(less(0, length), 1 / length, 0);
}

Real zero_up_to(const Real& floor, const Real& value) {
    return value.is(0) ? value : select(less_equal(abs(value), floor), 0, value);
}

}  // namespace

RealMatrix zeros(std::size_t rows, std::size_t columns) {
    return {rows, Reals(columns, 0.0)};
}

RealMatrix diagonal(const Reals& entries) {
    RealMatrix a = zeros(entries.size(), entries.size());
    for (std::size_t k = 0; k < entries.size(); ++k) a[k][k] = entries[k];
    return a;
}

RealMatrix transposed(const RealMatrix& a) {
    RealMatrix turned(a[0].size());
    for (const Reals& row : a) {
        for (std::size_t k = 0; k < row.size(); ++k) turned[k].push_back(row[k]);
    }
    return turned;
}

RealMatrix hstack(RealMatrix left, const RealMatrix& right) {
    for (std::size_t k = 0; k < left.size(); ++k) left[k].insert(left[k].end(), right[k].begin(), right[k].end());
    return left;
}

RealMatrix vstack(RealMatrix upper, const RealMatrix& lower) {
    upper.insert(upper.end(), lower.begin(), lower.end());
    return upper;
}

RealMatrix submatrix(const RealMatrix& a, batch::Field rows, batch::Field columns) {
    RealMatrix part;
    for (std::size_t k = rows.first; k < rows.end(); ++k)
        part.emplace_back(a[k].data() + columns.first, a[k].data() + columns.end());
    return part;
}

Real dot(const Reals& a, const Reals& b) {
    std::optional<Real> sum;
    for (std::size_t k = 0; k < a.size(); ++k) {
        if (!a[k].is(0) && !b[k].is(0)) sum = sum ? *sum + a[k] * b[k] : a[k] * b[k];
    }
    return sum ? *sum : Real();
}

Reals multiply(const RealMatrix& a, const Reals& v) {
    Reals product;
    for (const Reals& row : a) product.push_back(dot(row, v));
    return product;
}

RealMatrix multiply(const RealMatrix& a, const RealMatrix& b) {
    return multiply_transposed(a, transposed(b));
}

RealMatrix multiply_transposed(const RealMatrix& a, const RealMatrix& b) {
    RealMatrix product;
    for (const Reals& row : a) product.push_back(multiply(b, row));
    return product;
}

RealMatrix symmetric_product(const RealMatrix& a, const RealMatrix& b) {
    RealMatrix product = zeros(a.size(), a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) product[i][j] = product[j][i] = dot(a[i], b[j]);
    }
    return product;
}

Reals packed(const RealMatrix& a) {
    Reals triangle;
    for (std::size_t i = 0; i < a.size(); ++i) triangle.insert(triangle.end(), a[i].data(), a[i].data() + i + 1);
    return triangle;
}

RealMatrix unpacked(const Reals& triangle, bool symmetric) {
    std::size_t side = 0;
    while (triangle_size(side) < triangle.size()) ++side;
    RealMatrix a = zeros(side, side);
    for (std::size_t i = 0; i < side; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            a[i][j] = triangle[triangle_size(i) + j];
            if (symmetric) a[j][i] = a[i][j];
        }
    }
    return a;
}

RealMatrix triangular_root(RealMatrix a, const Reals& present, double tolerance) {
    for (std::size_t i = 0; i < present.size(); ++i) a[i] = batch::select(present[i], a[i], Reals(a[i].size(), 0.0));
    Reals floors;
    for (const Reals& row : a) floors.push_back(tolerance > 0 ? tolerance * sqrt(dot(row, row)) : 0);
    RealMatrix lower = zeros(a.size(), a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
        const Real square = dot(a[i], a[i]);
        const Real length = tolerance > 0 ? select(less(floors[i], sqrt(square)), sqrt(square), 0) : sqrt(square);
        // Within eight digits of underflow the squared length loses terms, and the normalised row would be too long.
        const Real scale = select(less(0, 1e-8 * (tolerance > 0 ? length * length : square)), 1 / length, 0);
        lower[i][i] = i < present.size() ? select(present[i], length, 1) : length;
        for (std::size_t k = i + 1; k < a.size(); ++k) {
            lower[k][i] = dot(a[k], a[i]) * scale;
            const Real share = lower[k][i] * scale;
            for (std::size_t j = 0; j < a[i].size() && !share.is(0); ++j) {
                if (!a[i][j].is(0)) a[k][j] = a[k][j] - share * a[i][j];
            }
        }
    }
    return lower;
}

// As in Carlson's filter, the pivot column is kept multiplied by its leading entry, so a rotation only adds to it.
RealMatrix joint_root(const RealMatrix& top, const RealMatrix& side, const RealMatrix& bottom, const Reals& floors) {
    const std::size_t m = top.size(), size = m + bottom.size();
    RealMatrix columns = vstack(hstack(transposed(top), zeros(m, bottom.size())), transposed(vstack(side, bottom)));
    for (std::size_t i = 0; i < m; ++i) {
        Reals& pivot = columns[i];
        Real square = pivot[i] * pivot[i];
        for (std::size_t k = i + 1; k < size; ++k) pivot[k] = pivot[k] * pivot[i];
        for (std::size_t j = m; j < columns.size() && !floors.empty(); ++j)
            columns[j][i] = select(pivot[i], columns[j][i], zero_up_to(floors[i], columns[j][i]));
        for (std::size_t j = columns.size(); j-- > m;) {
            Reals& column = columns[j];
            const Real lead = std::exchange(column[i], 0), shorter = pivot[i];
            if (lead.is(0)) continue;
            square = square + lead * lead;
            pivot[i] = sqrt(square);
            const Real scale = reciprocal_or_zero(pivot[i]), cosine = select(less(0, pivot[i]), shorter * scale, 1),
                       share = lead * scale * reciprocal_or_zero(shorter);
            for (std::size_t k = i + 1; k < size; ++k) {
                const Real old = std::exchange(column[k], cosine * column[k] - share * pivot[k]);
                pivot[k] = pivot[k] + lead * old;
            }
        }
        for (std::size_t k = i + 1; k < size; ++k) pivot[k] = pivot[k] * reciprocal_or_zero(pivot[i]);
    }
    return transposed(columns);
}

RealMatrix cholesky(const RealMatrix& a, std::optional<double> slack) {
    RealMatrix lower = zeros(a.size(), a.size());
    for (std::size_t j = 0; j < a.size(); ++j) {
        const Real pivot = subtract_dot(a[j][j], lower[j], lower[j], j);
        const Real counts = slack ? less(*slack * abs(a[j][j]), pivot) : 1, scale = select(counts, 1 / sqrt(pivot), 0);
        lower[j][j] = select(counts, sqrt(pivot), 0);
        for (std::size_t i = j + 1; i < a.size(); ++i)
            lower[i][j] = subtract_dot(a[i][j], lower[i], lower[j], j) * scale;
    }
    return lower;
}

Reals solve_lower(const RealMatrix& lower, const Reals& v) {
    Reals x;
    for (std::size_t k = 0; k < v.size(); ++k) x.push_back(subtract_dot(v[k], lower[k], x, k) * (1 / lower[k][k]));
    return x;
}

Real log_determinant(const RealMatrix& lower) {
    // Logarithms are expensive, and a product of three entries stays within the range of float32.
    Real sum, product = 1;
    for (std::size_t k = 0; k < lower.size(); ++k) {
        product = product * lower[k][k];
        if (k % 3 == 2 || k + 1 == lower.size()) sum = sum + log(std::exchange(product, 1));
    }
    return sum;
}

Real are_finite(const Reals& values) {
    Real sum;
    for (const Real& value : values) sum = sum + value;
    return batch::is_finite(sum);
}

Real wrapped(const Real& angle) {
    constexpr double turn = 2 * std::numbers::pi;
    return angle - turn * floor((1 / turn) * angle + 0.5);
}

}  // namespace orrery::estimation
