#include "models/series/simd_kernels.hpp"

#include "compute/cpu/simd/lanes.hpp"

#define ORRERY_INLINE __attribute__((always_inline))

namespace orrery::series::ORRERY_ISA {
namespace {

using namespace cpu::ORRERY_ISA;
using Index = std::ptrdiff_t;

constexpr Index vectors = 8;

template <class T>
constexpr Index step = lanes<T>;

template <class T>
constexpr Index width = vectors * step<T>;

/// Always unrolled, so that a strip's products stay in registers.
template <class Work>
[[gnu::always_inline]] inline void each_vector(Work work) {
    [&]<Index... v>(std::integer_sequence<Index, v...>)
        ORRERY_INLINE { (work(v), ...); }(std::make_integer_sequence<Index, vectors>());
}

template <class T>
using Integer = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <class T>
[[gnu::always_inline]] inline Vec<T> load(const T* from) {
    Vec<T> values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

template <class T>
[[gnu::always_inline]] inline void store(T* to, Vec<T> values) {
    __builtin_memcpy(to, &values, sizeof values);
}

// These return `b` where `a` is NaN.
[[gnu::always_inline]] inline Vec<float> greater(Vec<float> a, Vec<float> b) {
    return ORRERY_INTRINSIC(max_ps)(a, b);
}
[[gnu::always_inline]] inline Vec<double> greater(Vec<double> a, Vec<double> b) {
    return ORRERY_INTRINSIC(max_pd)(a, b);
}
[[gnu::always_inline]] inline Vec<float> lesser(Vec<float> a, Vec<float> b) {
    return ORRERY_INTRINSIC(min_ps)(a, b);
}
[[gnu::always_inline]] inline Vec<double> lesser(Vec<double> a, Vec<double> b) {
    return ORRERY_INTRINSIC(min_pd)(a, b);
}

/// Returns one bit for each lane.
#if ORRERY_VECTOR_BYTES == 64
[[gnu::always_inline]] inline unsigned at_least(Vec<float> a, Vec<float> b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
}
[[gnu::always_inline]] inline unsigned at_least(Vec<double> a, Vec<double> b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
}
#else
[[gnu::always_inline]] inline unsigned at_least(Vec<float> a, Vec<float> b) {
    return ORRERY_INTRINSIC(movemask_ps)(as<Vec<float>>(a >= b));
}
[[gnu::always_inline]] inline unsigned at_least(Vec<double> a, Vec<double> b) {
    return ORRERY_INTRINSIC(movemask_pd)(as<Vec<double>>(a >= b));
}
#endif
// clang-format on

template <class T, std::size_t half = lanes<T> / 2>
[[gnu::always_inline]] inline T maximum_lane(Vec<T> values) {
    if constexpr (half == 0) {
        return values[0];
    } else {
        const auto swapped = [&]<std::size_t... lane>(std::index_sequence<lane...>) {
            return __builtin_shufflevector(values, values, (lane ^ half)...);
        }(std::make_index_sequence<lanes<T>>());
        return maximum_lane<T, half / 2>(greater(values, swapped));
    }
}

template <class T>
[[gnu::always_inline]] inline Vec<T> minus_infinity() {
    return all_lanes(static_cast<T>(-__builtin_inf()));
}

/// Σ term(k). `term` gets a function that loads the entries at k: a vector, or a scalar in the remainder loop.
template <class Term>
[[gnu::always_inline]] inline double sum_over(Index length, Term term) {
    constexpr Index n = step<double>;
    Vec<double> even{}, odd{};
    Index k = 0;
    for (; k + 2 * n <= length; k += 2 * n) {
        even += term([k](const double* at) { return load(at + k); });
        odd += term([k](const double* at) { return load(at + k + n); });
    }
    even += odd;
    double total = 0;
    for (Index lane = 0; lane < n; ++lane) total += even[lane];
    for (; k < length; ++k) total += term([k](const double* at) { return at[k]; });
    return total;
}

void window_moments(const double* x, std::size_t length, double& mean, double& squares) {
    const auto m = static_cast<Index>(length);
    const double first = x[0], centre = sum_over(m, [&](auto at) { return at(x) - first; }) / static_cast<double>(m);
    mean = centre;
    squares = sum_over(m, [&](auto at) {
        const auto centred = at(x) - first - centre;
        return centred * centred;
    });
}

double squared_difference(const double* x, double x_mean, double x_scale, const double* y, double y_mean,
                          double y_scale, std::size_t length) {
    const double x0 = x[0], y0 = y[0];
    return sum_over(static_cast<Index>(length), [&](auto at) {
        const auto difference = (at(x) - x0 - x_mean) * x_scale - (at(y) - y0 - y_mean) * y_scale;
        return difference * difference;
    });
}

// Direct products use float64 and subtract each window's first sample, which removes any offset. The row's window is
// centred, so the column's need not be.

double product(const Strip& strip, Index i, Index j) {
    const double *x = strip.rows->samples + i, *y = strip.columns->samples + j, x0 = x[0], y0 = y[0],
                 mean = strip.rows->mean[i];
    return sum_over(strip.window, [&](auto at) { return (at(x) - x0 - mean) * (at(y) - y0); });
}

template <class T>
void start_row(const Strip& strip, Index i, T* covariance) {
    const double* x = strip.rows->samples + i;
    for (Index first = 0; first < width<T>; first += width<double>) {
        const double* y = strip.columns->samples + i + strip.diagonal + first;
        Vec<double> sums[vectors] = {};  // NOLINT(modernize-avoid-c-arrays)
        for (Index k = 0; k < strip.window; ++k) {
            const double centred = x[k] - x[0] - strip.rows->mean[i];
            each_vector([&](Index v) ORRERY_INLINE {
                sums[v] += centred * (load(y + v * step<double> + k) - load(y + v * step<double>));
            });
        }
        for (Index d = 0; d < width<double>; ++d)
            covariance[first + d] = static_cast<T>(sums[d / step<double>][d % step<double>]);
    }
}

template <class T>
[[gnu::noinline]] void restart(const Strip& strip, Index i, T* covariance) {
    if (strip.rows->next_restart[i] == i) {
        start_row(strip, i, covariance);
        return;
    }
    const Index first = i + strip.diagonal;
    for (Index j = strip.columns->next_restart[first]; j < first + width<T>; j = strip.columns->next_restart[j + 1])
        covariance[j - first] = static_cast<T>(product(strip, i, j));
}

/// Calls `visit(i, C)` for each row, and leaves the products of `end_row` in `to`.
///     C(i, j) = C(i − 1, j − 1) + df_i dg_j + df_j dg_i
template <class T, class Visit>
[[gnu::always_inline]] inline void walk(const Strip& strip, const T* from, T* to, Visit visit) {
    const T *row_df = static_cast<const T*>(strip.rows->df), *row_dg = static_cast<const T*>(strip.rows->dg);
    const T *column_df = static_cast<const T*>(strip.columns->df) + strip.diagonal,
            *column_dg = static_cast<const T*>(strip.columns->dg) + strip.diagonal;
    Index i = strip.first_row;
    do {
        const Index by_row = strip.rows->next_restart[i + 1];
        const Index entering = strip.columns->next_restart[i + 1 + strip.diagonal] - strip.diagonal - (width<T> - 1);
        const Index by_column = entering > i ? entering : i + 1, next_restart = by_row < by_column ? by_row : by_column;
        const Index stop = next_restart < strip.end_row ? next_restart : strip.end_row;
        Vec<T> c[vectors];  // NOLINT(modernize-avoid-c-arrays)
        each_vector([&](Index v) ORRERY_INLINE { c[v] = load(from + v * step<T>); });
        while (i < stop) {
            visit(i++, c);
            const T df = row_df[i], dg = row_dg[i];
            each_vector([&](Index v) ORRERY_INLINE {
                c[v] = c[v] + df * load(column_dg + i + v * step<T>) + dg * load(column_df + i + v * step<T>);
            });
        }
        each_vector([&](Index v) ORRERY_INLINE { store(to + v * step<T>, c[v]); });
        if (i == next_restart) restart(strip, i, to);
        from = to;
    } while (i < strip.end_row);
}

template <class T>
void start_strip(const Strip& strip, void* covariance) {
    start_row(strip, strip.first_row, static_cast<T*>(covariance));
}

template <class T>
void update_nearest(const Strip& strip, const void* covariance, const NearestArrays& rows,
                    const NearestArrays& columns) {
    const T *row_inverse = static_cast<const T*>(strip.rows->inverse_norm),
            *column_inverse = static_cast<const T*>(strip.columns->inverse_norm);
    T *row_best = static_cast<T*>(rows.correlation), *column_best = static_cast<T*>(columns.correlation);
    auto *row_index = static_cast<Integer<T>*>(rows.index), *column_index = static_cast<Integer<T>*>(columns.index);
    const Index diagonal = strip.diagonal, first_row = rows.first, first_column = columns.first;
    // The screening test uses FMA, so it rounds differently from the exact test.
    const Vec<T> slack = all_lanes(static_cast<T>(sizeof(T) == 4 ? -0x1p-22 : -0x1p-51));
    T scratch[width<T>];  // NOLINT(modernize-avoid-c-arrays)
    walk(strip, static_cast<const T*>(covariance), scratch, [&](Index i, const Vec<T>* c) ORRERY_INLINE {
        const Index j = i + diagonal;
        const Vec<T> inverse = all_lanes(row_inverse[i]), own = all_lanes(row_best[i - first_row]);
        T* theirs = column_best + (j - first_column);
        Vec<T> excess = minus_infinity<T>();
        each_vector([&](Index v) ORRERY_INLINE {
            excess = greater(
                c[v] * load(column_inverse + j + v * step<T>) * inverse - lesser(own, load(theirs + v * step<T>)),
                excess);
        });
        if (__builtin_expect(at_least(excess, slack) == 0, 1)) return;

        asm volatile("" ::: "memory");  // Forces a reload; keeping the values would spill them in every row.
        each_vector([&](Index v) ORRERY_INLINE {
            const Vec<T> rho = c[v] * load(column_inverse + j + v * step<T>) * inverse,
                         before = load(theirs + v * step<T>);
            if (at_least(rho, before) != 0) {
                Integer<T>* places = column_index + (j - first_column) + v * step<T>;
                const auto row = all_lanes(static_cast<Integer<T>>(i));
                const auto wins = (rho > before) | ((rho == before) & (row < load(places)));
                store(theirs + v * step<T>, greater(rho, before));
                store(places, wins ? row : load(places));
            }
            if (at_least(rho, all_lanes(row_best[i - first_row])) == 0) return;
            const T top = maximum_lane<T>(greater(rho, minus_infinity<T>()));
            const auto place = static_cast<Integer<T>>(j + v * step<T> + __builtin_ctz(at_least(rho, all_lanes(top))));
            if (top > row_best[i - first_row] || place < row_index[i - first_row]) row_index[i - first_row] = place;
            row_best[i - first_row] = top;
        });
    });
}

template <class T>
void strip_maxima(const Strip& strip, const void* covariance, void* next, void* maxima, std::size_t stride) {
    const T* inverse = static_cast<const T*>(strip.columns->inverse_norm) + strip.diagonal;
    T* out = static_cast<T*>(maxima);
    walk(strip, static_cast<const T*>(covariance), static_cast<T*>(next), [&](Index i, const Vec<T>* c) ORRERY_INLINE {
        Vec<T> top = minus_infinity<T>();
        each_vector([&](Index v) ORRERY_INLINE { top = greater(c[v] * load(inverse + i + v * step<T>), top); });
        *out = maximum_lane<T>(top);
        out += stride;
    });
}

template <class T>
void strip_row(const Strip& strip, const void* covariance, void* values) {
    T* out = static_cast<T*>(values);
    walk(strip, static_cast<const T*>(covariance), out, [](Index, const Vec<T>*) {});
    const T* inverse = static_cast<const T*>(strip.columns->inverse_norm) + strip.end_row + strip.diagonal;
    for (Index d = 0; d < width<T>; d += step<T>)
        store(out + d, greater(load(out + d) * load(inverse + d), minus_infinity<T>()));
}

template <class T>
double greatest(const void* values, std::size_t count) {
    Vec<T> top = minus_infinity<T>();
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; k += lanes<T>) top = greater(load(static_cast<const T*>(values) + k), top);
    return maximum_lane<T>(top);
}

template <class T>
std::size_t index_of_maximum(const void* values, std::size_t count) {
    const T* all = static_cast<const T*>(values);
    const Vec<T> top = all_lanes(static_cast<T>(greatest<T>(values, count)));
    // Scans backwards without a branch, since the position of the maximum is unpredictable.
    std::size_t place = 0;
    for (std::size_t end = count; end > 0;) {
        const std::size_t first = end > 64 ? end - 64 : 0;
        std::uint64_t found = 0;
        for (; end > first; end -= lanes<T>) found = found << lanes<T> | at_least(load(all + end - lanes<T>), top);
        place = found != 0 ? first + static_cast<std::size_t>(__builtin_ctzll(found)) : place;
    }
    return place;
}

template <class T>
constexpr SeriesKernels table{width<T>,    start_strip<T>,      update_nearest<T>, strip_maxima<T>,   strip_row<T>,
                              greatest<T>, index_of_maximum<T>, window_moments,    squared_difference};

}  // namespace

const SeriesKernels& kernels_for(Precision precision) {
    return precision == Precision::float32 ? table<float> : table<double>;
}

}  // namespace orrery::series::ORRERY_ISA
