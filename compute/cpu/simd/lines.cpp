#include "compute/cpu/simd/lanes.hpp"
#include "compute/fft/butterfly.hpp"

namespace orrery::cpu::ORRERY_ISA {
namespace {

/// As many cache lines as one part of a butterfly covers.
template <std::size_t radix>
[[gnu::always_inline]] inline void fetch_ahead(Lookahead& ahead) {
    constexpr std::size_t lines = (radix * vector_bytes + 63) / 64;
    if (ahead.next >= ahead.end) return;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < lines; ++k) __builtin_prefetch(ahead.next[k], 0, 2);
    ahead.next += lines;
}

/// `inverse` expects the parts swapped, which turns this transposed forward stage into the inverse.
template <class T, std::size_t radix, bool twiddled, bool inverse>
[[gnu::flatten]] void stage(Vec<T>* __restrict re, Vec<T>* __restrict im, std::size_t length, std::size_t any_stride,
                            std::size_t any_width, const T* __restrict twiddles, Lookahead& lookahead) {
    Lookahead ahead = lookahead;
    const std::size_t stride = twiddled ? any_stride : 1, width = twiddled ? any_width : 1,
                      gap = radix * stride - width;
    for (const Vec<T>* const end = re + length; re != end; re += gap, im += gap) {
        const T* w = twiddles;
        for (std::size_t j = 0; j < width; ++j, ++re, ++im, w += 2 * (radix - 1)) {
            fetch_ahead<radix>(ahead);
            std::array<fft::Pair<Vec<T>>, radix> v;
#pragma GCC unroll 16
            for (std::size_t k = 0; k < radix; ++k) {
                v[k] = {re[k * stride], im[k * stride]};
                if (twiddled && inverse && k > 0) v[k] = fft::times(v[k], w[2 * k - 2], w[2 * k - 1]);
            }
            fft::butterfly<T>(v);
#pragma GCC unroll 16
            for (std::size_t k = 0; k < radix; ++k) {
                if (twiddled && !inverse && k > 0) v[k] = fft::times(v[k], w[2 * k - 2], w[2 * k - 1]);
                re[k * stride] = v[k].re;
                im[k * stride] = v[k].im;
            }
        }
    }
    lookahead = ahead;
}

template <class T, std::size_t radix>
[[gnu::flatten]] void filter(Vec<T>* __restrict re, Vec<T>* __restrict im, std::size_t length, const T* __restrict w_re,
                             const T* __restrict w_im, Lookahead& lookahead) {
    Lookahead ahead = lookahead;
    for (std::size_t first = 0; first < length; first += radix) {
        fetch_ahead<radix>(ahead);
        std::array<fft::Pair<Vec<T>>, radix> v;
#pragma GCC unroll 16
        for (std::size_t k = 0; k < radix; ++k) v[k] = {re[first + k], im[first + k]};
        fft::butterfly<T>(v);
#pragma GCC unroll 16
        for (std::size_t k = 0; k < radix; ++k) {
            const auto product = fft::times(v[k], w_re[first + k], w_im[first + k]);
            v[k] = {product.im, product.re};
        }
        fft::butterfly<T>(v);
#pragma GCC unroll 16
        for (std::size_t k = 0; k < radix; ++k) {
            re[first + k] = v[k].im;
            im[first + k] = v[k].re;
        }
    }
    lookahead = ahead;
}

template <class T>
void filter_stage(Line line, std::size_t length, std::size_t any_radix, Line factors, Lookahead& ahead) {
    fft::with_radix(any_radix, [&]<std::size_t radix>() {
        filter<T, radix>(vectors_at<T>(line.re), vectors_at<T>(line.im), length, reinterpret_cast<const T*>(factors.re),
                         reinterpret_cast<const T*>(factors.im), ahead);
    });
}

template <class T>
void fft_stage(Line line, std::size_t length, std::size_t any_radix, std::size_t stride, std::size_t width,
               const void* twiddles, bool inverse, Lookahead& ahead) {
    Vec<T>* re = vectors_at<T>(inverse ? line.im : line.re);
    Vec<T>* im = vectors_at<T>(inverse ? line.re : line.im);
    fft::with_radix(any_radix, [&]<std::size_t radix>() {
        const auto twiddled = inverse ? stage<T, radix, true, true> : stage<T, radix, true, false>;
        (stride > 1 ? twiddled : stage<T, radix, false, false>)(re, im, length, stride, width,
                                                                static_cast<const T*>(twiddles), ahead);
    });
}

template <class T>
void scale_line(Line to, Line from, const void* factors, std::size_t length) {
    const auto* w = static_cast<const T*>(factors);
    for (std::size_t j = 0; j < length; ++j) {
        const fft::Pair<Vec<T>> value{vectors_at<T>(from.re)[j], vectors_at<T>(from.im)[j]};
        const auto product = fft::times(value, w[2 * j], w[2 * j + 1]);
        vectors_at<T>(to.re)[j] = product.re;
        vectors_at<T>(to.im)[j] = product.im;
    }
}

template <class T>
void copy_vectors(std::byte* to, std::size_t to_stride, const std::byte* from, std::size_t from_stride,
                  std::size_t count) {
    for (; count > 0; --count, to += to_stride, from += from_stride) *vectors_at<T>(to) = *vectors_at<T>(from);
}

template <class T, bool maximum>
[[gnu::flatten]] void fold_lanes(double* totals, const std::byte* values, std::size_t vectors) {
    const auto fold = [](Vec<double> total, Vec<double> value) {
        return maximum ? (total < value ? value : total) : total + value;
    };
    std::array<Vec<double>, lanes<T> / lanes<double>> total;
    __builtin_memcpy(&total, totals, sizeof total);
    const Vec<T>* in = vectors_at<T>(values);
    std::size_t j = 0;
    if constexpr (sizeof(T) == 8 && !maximum) {
        // In fours, since each addition to the total waits for the one before.
        for (; j + 4 <= vectors; j += 4) total[0] += (in[j] + in[j + 1]) + (in[j + 2] + in[j + 3]);
    }
    for (; j < vectors; ++j) {
        if constexpr (sizeof(T) == 4) {
            total = {fold(total[0], widened_half<0>(in[j])), fold(total[1], widened_half<1>(in[j]))};
        } else {
            total[0] = fold(total[0], in[j]);
        }
    }
    __builtin_memcpy(totals, &total, sizeof total);
}

}  // namespace

template <class T>
void add_line_kernels(SimdKernels& table) {
    table.fft_stage = fft_stage<T>;
    table.filter_stage = filter_stage<T>;
    table.scale_line = scale_line<T>;
    table.copy_vectors = copy_vectors<T>;
    table.add_up = fold_lanes<T, false>;
    table.raise_to_maximum = fold_lanes<T, true>;
}

template void add_line_kernels<float>(SimdKernels&);
template void add_line_kernels<double>(SimdKernels&);

}  // namespace orrery::cpu::ORRERY_ISA
