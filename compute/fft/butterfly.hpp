#pragma once

#include <array>
#include <cstddef>
#include <numbers>

/// Small discrete Fourier transforms over any number type: SIMD vectors on the CPU, and graph values, which are then
/// printed as kernel text. `Scalar` is the type of the constants. For the inverse, swap real and imaginary parts.
namespace orrery::fft {

template <class T>
struct Pair {
    T re, im;
};

#define ORRERY_INLINE [[gnu::always_inline]] inline

template <class T>
ORRERY_INLINE Pair<T> operator+(const Pair<T>& a, const Pair<T>& b) {
    return {a.re + b.re, a.im + b.im};
}

template <class T>
ORRERY_INLINE Pair<T> operator-(const Pair<T>& a, const Pair<T>& b) {
    return {a.re - b.re, a.im - b.im};
}

template <class T, class Factor>
ORRERY_INLINE Pair<T> times(const Pair<T>& a, const Factor& re, const Factor& im) {
    return {a.re * re - a.im * im, a.re * im + a.im * re};
}

/// Sets `minus` to a - ib and `plus` to a + ib.
template <class T>
ORRERY_INLINE void quarter_turns(const Pair<T>& a, const Pair<T>& b, Pair<T>& minus, Pair<T>& plus) {
    minus = {a.re + b.im, a.im - b.re};
    plus = {a.re - b.im, a.im + b.re};
}

/// Cosine and sine of 2πk/n for each k.
template <std::size_t n>
consteval std::array<Pair<double>, n> circle() {
    std::array<Pair<double>, n> points{};
    for (std::size_t k = 0; k < n; ++k) {
        const long double angle = 2 * std::numbers::pi_v<long double> * (2 * k > n ? k - 1.0L * n : k) / n;
        Pair<long double> sum{0, 0}, term{1, 0};
        for (int order = 1; order < 40; ++order) {
            sum = {sum.re + term.re, sum.im + term.im};
            term = {-term.im * angle / order, term.re * angle / order};
        }
        points[k] = {static_cast<double>(sum.re), static_cast<double>(sum.im)};
    }
    return points;
}

/// v_k ← Σ_q v_q exp(-2πi kq/radix), for radix 2, 4, 8, 16 or an odd prime.
template <class Scalar, class T, std::size_t radix>
ORRERY_INLINE void butterfly(std::array<Pair<T>, radix>& v) {
    if constexpr (radix == 2) {
        v = {v[0] + v[1], v[0] - v[1]};
    } else if constexpr (radix == 4) {
        const Pair<T> even_sum = v[0] + v[2], even_difference = v[0] - v[2];
        const Pair<T> odd_sum = v[1] + v[3], odd_difference = v[1] - v[3];
        v[0] = even_sum + odd_sum;
        v[2] = even_sum - odd_sum;
        quarter_turns(even_difference, odd_difference, v[1], v[3]);
    } else if constexpr (radix == 8) {
        std::array<Pair<T>, 4> even{v[0], v[2], v[4], v[6]}, odd{v[1], v[3], v[5], v[7]};
        butterfly<Scalar>(even);
        butterfly<Scalar>(odd);
        const auto root = static_cast<Scalar>(std::numbers::sqrt2 / 2);
        const Pair<T> first{(odd[1].re + odd[1].im) * root, (odd[1].im - odd[1].re) * root};
        const Pair<T> third{(odd[3].re + odd[3].im) * root, (odd[3].im - odd[3].re) * root};
        v[0] = even[0] + odd[0];
        v[4] = even[0] - odd[0];
        v[1] = even[1] + first;
        v[5] = even[1] - first;
        quarter_turns(even[2], odd[2], v[2], v[6]);
        quarter_turns(even[3], third, v[3], v[7]);
    } else if constexpr (radix == 16) {
        constexpr auto points = circle<radix>();
        std::array<Pair<T>, 8> even{v[0], v[2], v[4], v[6], v[8], v[10], v[12], v[14]},
            odd{v[1], v[3], v[5], v[7], v[9], v[11], v[13], v[15]};
        butterfly<Scalar>(even);
        butterfly<Scalar>(odd);
#pragma GCC unroll 8
        for (std::size_t k = 0; k < 8; ++k) {
            const Pair<T> turned =
                k == 0 ? odd[0] : times(odd[k], static_cast<Scalar>(points[k].re), static_cast<Scalar>(-points[k].im));
            v[k] = even[k] + turned;
            v[k + 8] = even[k] - turned;
        }
    } else {
        constexpr std::size_t half = radix / 2;
        constexpr auto points = circle<radix>();
        const Pair<T> first = v[0];
        std::array<Pair<T>, half> sums{}, differences{};
#pragma GCC unroll 8
        for (std::size_t q = 0; q < half; ++q) {
            sums[q] = v[q + 1] + v[radix - 1 - q];
            differences[q] = v[q + 1] - v[radix - 1 - q];
            v[0] = v[0] + sums[q];
        }
#pragma GCC unroll 8
        for (std::size_t k = 1; k <= half; ++k) {
            Pair<T> cosines = first, sines{};
#pragma GCC unroll 8
            for (std::size_t q = 0; q < half; ++q) {
                const auto c = static_cast<Scalar>(points[k * (q + 1) % radix].re);
                const auto s = static_cast<Scalar>(points[k * (q + 1) % radix].im);
                const Pair<T> sine_term{differences[q].re * s, differences[q].im * s};
                cosines = cosines + Pair<T>{sums[q].re * c, sums[q].im * c};
                sines = q == 0 ? sine_term : sines + sine_term;
            }
            quarter_turns(cosines, sines, v[k], v[radix - k]);
        }
    }
}

/// Calls `work.template operator()<radix>()`.
template <class Work>
ORRERY_INLINE auto with_radix(std::size_t radix, Work work) {
    switch (radix) {
    case 2: return work.template operator()<2>();
    case 3: return work.template operator()<3>();
    case 4: return work.template operator()<4>();
    case 5: return work.template operator()<5>();
    case 7: return work.template operator()<7>();
    case 8: return work.template operator()<8>();
    case 11: return work.template operator()<11>();
    default: return work.template operator()<13>();
    }
}

}  // namespace orrery::fft
