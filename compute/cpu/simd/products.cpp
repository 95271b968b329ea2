#include "compute/arrays/tile_product.hpp"
#include "compute/cpu/simd/lanes.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): no standard template may be instantiated here.
namespace orrery::cpu::ORRERY_ISA {
namespace {

using Term = TileProduct::Term;

/// The sums of a tile fill most of the registers, and a panel of `b` fills most of the first-level cache.
constexpr std::size_t tile_rows = vector_bytes == 64 ? 6 : 4, most_vectors = vector_bytes == 64 ? 4 : 3,
                      panel_depth = 128;

constexpr std::size_t least(std::size_t a, std::size_t b) {
    return a < b ? a : b;
}

template <class T>
using Unaligned [[gnu::aligned(1), gnu::may_alias]] = Vec<T>;

template <class T, Term term>
[[gnu::always_inline]] inline Vec<T> with_term(Vec<T> sum, Vec<T> a, Vec<T> b, Vec<T> weight) {
    if constexpr (term == Term::product) return sum + a * b;
    const Vec<T> difference = a - b;
    if constexpr (term == Term::squared_difference) return sum + weight * difference * difference;
    const auto size = as<Vec<T>>(as<Bits<T>>(difference) & ~as<Bits<T>>(-Vec<T>{}));
    if constexpr (term == Term::absolute_difference) return sum + weight * size;
    return size > sum ? size : sum;
}

/// The columns from `column` on, and the terms from `first` on.
template <class T, Term term, std::size_t vectors>
void add_panel(const TileProduct& job, std::size_t column, std::size_t first) {
    const std::size_t depth = least(panel_depth, job.depth - first);
    const T* weights = job.weights == nullptr ? nullptr : static_cast<const T*>(job.weights) + first;
    Vec<T> panel[panel_depth][vectors];
    for (std::size_t k = 0; k < depth; ++k) {
        const T* row = static_cast<const T*>(job.b) + (first + k) * job.b_stride + column;
        const T factor = term == Term::product && weights != nullptr ? weights[k] : 1;
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v)
            panel[k][v] = factor * *reinterpret_cast<const Unaligned<T>*>(row + v * lanes<T>);
    }
    for (std::size_t row = 0; row < job.rows; row += tile_rows) {
        if (job.part == TileProduct::Part::lower_triangle && job.first_row + row + tile_rows <= column) continue;
        if (job.part == TileProduct::Part::upper_triangle && job.first_row + row >= column + vectors * lanes<T>) break;
        const T* a[tile_rows];  // Rows beyond the last repeat it.
#pragma GCC unroll 6
        for (std::size_t r = 0; r < tile_rows; ++r)
            a[r] = static_cast<const T*>(job.a) + least(row + r, job.rows - 1) * job.a_row_stride +
                   first * job.a_depth_stride;
        Vec<T> sums[tile_rows][vectors] = {};
        for (std::size_t k = 0, at = 0; k < depth; ++k, at += job.a_depth_stride) {
            const Vec<T> weight = term == Term::product ? Vec<T>{} : all_lanes(weights[k]);
#pragma GCC unroll 6
            for (std::size_t r = 0; r < tile_rows; ++r) {
                const Vec<T> own = all_lanes(a[r][at]);
#pragma GCC unroll 4
                for (std::size_t v = 0; v < vectors; ++v)
                    sums[r][v] = with_term<T, term>(sums[r][v], own, panel[k][v], weight);
            }
        }
#pragma GCC unroll 6
        for (std::size_t r = 0; r < tile_rows; ++r) {
            if (row + r >= job.rows) break;
            T* out = static_cast<T*>(job.out) + (row + r) * job.out_stride + column;
#pragma GCC unroll 4
            for (std::size_t v = 0; v < vectors; ++v) {
                Unaligned<T>& entries = *reinterpret_cast<Unaligned<T>*>(out + v * lanes<T>);
                if constexpr (term == Term::greatest_difference) {
                    entries = sums[r][v] > entries ? sums[r][v] : entries;
                } else {
                    entries += static_cast<T>(job.scale) * sums[r][v];
                }
            }
        }
    }
}

template <class T, Term term>
void add_terms(const TileProduct& job) {
    using Panel = void (*)(const TileProduct&, std::size_t, std::size_t);
    constexpr Panel by_width[] = {add_panel<T, term, 1>, add_panel<T, term, 2>, add_panel<T, term, 3>,
                                  add_panel<T, term, most_vectors>};
    for (std::size_t first = 0; first < job.depth; first += panel_depth) {
        for (std::size_t column = 0; column < job.columns; column += most_vectors * lanes<T>)
            by_width[least((job.columns - column - 1) / lanes<T>, most_vectors - 1)](job, column, first);
    }
}

template <class T>
void add_any_terms(const TileProduct& job) {
    switch (job.term) {
    case Term::product: return add_terms<T, Term::product>(job);
    case Term::absolute_difference: return add_terms<T, Term::absolute_difference>(job);
    case Term::squared_difference: return add_terms<T, Term::squared_difference>(job);
    case Term::greatest_difference: return add_terms<T, Term::greatest_difference>(job);
    }
}

}  // namespace

void add_tile_product(const TileProduct& job, Precision precision) {
    precision == Precision::float32 ? add_any_terms<float>(job) : add_any_terms<double>(job);
}

}  // namespace orrery::cpu::ORRERY_ISA
// NOLINTEND(modernize-avoid-c-arrays)
