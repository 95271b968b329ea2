#include "compute/cpu/simd/lanes.hpp"
#include "compute/fft/butterfly.hpp"

// What mixes the lanes of vectors.
namespace orrery::cpu::ORRERY_ISA {
namespace {

template <class T>
using Tile = std::array<Vec<T>, lanes<T>>;

/// Exchanges the off-diagonal blocks of `size` lanes between rows `size` apart, and so on down to single lanes.
template <class T, std::size_t size, std::size_t... lane>
[[gnu::always_inline]] inline void exchange_blocks(Tile<T>& rows, std::index_sequence<lane...> all) {
    constexpr std::size_t width = lanes<T>;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < width; ++row) {
        if ((row & size) != 0) continue;
        const Vec<T> a = rows[row], b = rows[row + size];
        rows[row] = __builtin_shufflevector(a, b, ((lane & size) != 0 ? width + lane - size : lane)...);
        rows[row + size] = __builtin_shufflevector(a, b, ((lane & size) != 0 ? width + lane : lane + size)...);
    }
    if constexpr (size > 1) exchange_blocks<T, size / 2>(rows, all);
}

/// `from` and `to` give a reference to each row.
template <class T, class From, class To>
[[gnu::always_inline]] inline void transpose(From from, To to) {
    Tile<T> rows;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < lanes<T>; ++row) rows[row] = from(row);
    exchange_blocks<T, lanes<T> / 2>(rows, std::make_index_sequence<lanes<T>>());
#pragma GCC unroll 16
    for (std::size_t row = 0; row < lanes<T>; ++row) to(row) = rows[row];
}

template <class V>
[[gnu::always_inline]] inline auto rows_of(V* first) {
    return [first](std::size_t row) -> V& { return first[row]; };
}

template <class T>
[[gnu::flatten]] void transpose_tiles(std::byte* to, std::size_t to_stride, const std::byte* from,
                                      std::size_t from_stride, std::size_t count) {
    for (; count > 0; --count, to += to_stride, from += from_stride)
        transpose<T>(rows_of(vectors_at<T>(from)), rows_of(vectors_at<T>(to)));
}

template <class T>
[[gnu::flatten]] void transpose_rows(std::byte* line, std::byte* const* rows, std::size_t stride, std::size_t tiles,
                                     bool back) {
    for (std::size_t tile = 0; tile < tiles; ++tile) {
        const auto in_line = rows_of(vectors_at<T>(line) + tile * lanes<T>);
        const auto in_rows = [&](std::size_t row) -> Vec<T>& { return *vectors_at<T>(rows[row] + tile * stride); };
        if (back) {
            transpose<T>(in_line, in_rows);
        } else {
            transpose<T>(in_rows, in_line);
        }
    }
}

/// `inverse` expects the parts swapped.
template <class T, std::size_t spread, bool inverse>
[[gnu::flatten]] void cross(Vec<T>* __restrict re, Vec<T>* __restrict im, const Vec<T>* __restrict w_re,
                            const Vec<T>* __restrict w_im, std::size_t tiles) {
    for (; tiles > 0; --tiles, re += lanes<T>, im += lanes<T>, w_re += lanes<T>, w_im += lanes<T>) {
        std::array<fft::Pair<Vec<T>>, spread> v;
        Vec<T> unused{};
        const auto real = [&](std::size_t row) -> Vec<T>& { return row < spread ? v[row].re : unused; };
        const auto imaginary = [&](std::size_t row) -> Vec<T>& { return row < spread ? v[row].im : unused; };
        if constexpr (inverse) {
#pragma GCC unroll 16
            for (std::size_t k = 0; k < spread; ++k) v[k] = {re[k], im[k]};
            fft::butterfly<T>(v);
        } else {
            transpose<T>(rows_of(re), real);
            transpose<T>(rows_of(im), imaginary);
        }
#pragma GCC unroll 16
        for (std::size_t k = 1; k < spread; ++k) v[k] = fft::times(v[k], w_re[k], w_im[k]);
        if constexpr (inverse) {
            transpose<T>(real, rows_of(re));
            transpose<T>(imaginary, rows_of(im));
        } else {
            fft::butterfly<T>(v);
#pragma GCC unroll 16
            for (std::size_t k = 0; k < lanes<T>; ++k) {
                re[k] = k < spread ? real(k) : Vec<T>{};
                im[k] = k < spread ? imaginary(k) : Vec<T>{};
            }
        }
    }
}

template <class T, std::size_t widest = lanes<T>>
void cross_lanes(Line line, Line twiddles, std::size_t tiles, std::size_t spread, bool inverse) {
    if constexpr (widest > 2) {
        if (spread < widest) {
            cross_lanes<T, widest / 2>(line, twiddles, tiles, spread, inverse);
            return;
        }
    }
    (inverse ? cross<T, widest, true> : cross<T, widest, false>)(vectors_at<T>(inverse ? line.im : line.re),
                                                                 vectors_at<T>(inverse ? line.re : line.im),
                                                                 vectors_at<T>(twiddles.re), vectors_at<T>(twiddles.im),
                                                                 tiles);
}

template <class T>
void multiply_line(Line line, Line factors, std::size_t length) {
    Vec<T>*re = vectors_at<T>(line.re), *im = vectors_at<T>(line.im);
    for (std::size_t j = 0; j < length; ++j) {
        const auto product =
            fft::times(fft::Pair<Vec<T>>{re[j], im[j]}, vectors_at<T>(factors.re)[j], vectors_at<T>(factors.im)[j]);
        re[j] = product.re;
        im[j] = product.im;
    }
}

template <class T>
void split_reals(std::byte* values, Line twist, std::size_t quarter, std::size_t count, bool back) {
    Vec<T>* v = vectors_at<T>(values);
    for (std::size_t j = 0; j < count; ++j, ++v) {
        const fft::Pair<Vec<T>> first{v[0], v[quarter]}, second{v[2 * quarter], v[3 * quarter]};
        const Vec<T> w_re = vectors_at<T>(twist.re)[j], w_im = vectors_at<T>(twist.im)[j];
        const auto odd = back ? fft::times(second, w_re, -w_im) : second;
        const auto sum = first + odd, difference = back ? first - odd : fft::times(first - odd, w_re, w_im);
        v[0] = sum.re;
        v[quarter] = sum.im;
        v[2 * quarter] = difference.re;
        v[3 * quarter] = difference.im;
    }
}

template <class T>
[[gnu::flatten]] void panel_product(std::byte* out, const std::byte* in, std::size_t row_bytes, const std::byte* panel,
                                    std::size_t depth, bool adds) {
    // As many as leave registers for the operands.
    constexpr std::size_t rows = SimdKernels::product_rows / (vector_bytes == 64 ? 1 : 2);
    for (std::size_t first = 0; first < SimdKernels::product_rows; first += rows) {
        std::array<fft::Pair<Vec<T>>, rows> sums{};
        const Vec<T>* entries = vectors_at<T>(panel);
        const std::byte* column = in + first * row_bytes;
        for (std::size_t k = 0; k < depth; ++k, entries += 2, column += sizeof(T)) {
            __builtin_prefetch(entries + 16);
            if constexpr (vector_bytes == 64) __builtin_prefetch(entries + 17);
#pragma GCC unroll 16
            for (std::size_t row = 0; row < rows; ++row) {
                const Vec<T> factor = all_lanes(*reinterpret_cast<const T*>(column + row * row_bytes));
                sums[row].re += factor * entries[0];
                sums[row].im += factor * entries[1];
            }
        }
#pragma GCC unroll 16
        for (std::size_t row = 0; row < rows; ++row) {
            Vec<T>* to = vectors_at<T>(out + (first + row) * row_bytes);
            to[0] = adds ? to[0] + sums[row].re : sums[row].re;
            to[1] = adds ? to[1] + sums[row].im : sums[row].im;
        }
    }
}

}  // namespace

template <class T>
void add_row_kernels(SimdKernels& table) {
    table.transpose_tiles = transpose_tiles<T>;
    table.transpose_rows = transpose_rows<T>;
    table.cross_lanes = cross_lanes<T>;
    table.multiply_line = multiply_line<T>;
    table.split_reals = split_reals<T>;
    table.panel_product = panel_product<T>;
}

template void add_row_kernels<float>(SimdKernels&);
template void add_row_kernels<double>(SimdKernels&);

}  // namespace orrery::cpu::ORRERY_ISA
