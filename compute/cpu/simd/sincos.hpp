#pragma once

#include <sleef.h>

#include "compute/cpu/simd/lanes.hpp"

/// The sine and cosine of a vector. A split-step solver spends more here than anywhere but in its transforms, and its
/// angles are nearly always small. All paths give a lane the same bits, whatever its neighbours hold.
namespace orrery::cpu::ORRERY_ISA {

/// The float32 or the float64 form of a function.
template <auto single, auto twice, class... V>
[[gnu::always_inline]] inline auto by_precision(V... values) {
    if constexpr ((std::is_same_v<V, Vec<float>> && ...)) {
        return single(values...);
    } else {
        return twice(values...);
    }
}

template <class T>
[[gnu::always_inline]] inline Vec<T> magnitude(Vec<T> x) {
    return as<Vec<T>>(as<Bits<T>>(x) & ~as<Bits<T>>(all_lanes(T(-0.0))));
}

/// For |x| up to π/4.
template <class T>
[[gnu::always_inline]] inline void sincos_near_zero(Vec<T> x, Vec<T>& cosine, Vec<T>& sine) {
    const Vec<T> q = x * x;
    Vec<T> s, c;
    if constexpr (sizeof(T) == 4) {
        s = (q * -1.95853732e-4F + 8.33273656e-3F) * q - 0.166666646F;
        c = (q * 2.45454191e-5F - 1.38882913e-3F) * q + 4.16666646e-2F;
    } else {
        s = (q * 1.5916726193889336e-10 - 2.5051112272573243e-08) * q + 2.755731600817155e-06;
        s = ((s * q - 1.984126983657571e-4) * q + 8.333333333330827e-3) * q - 0.16666666666666666;
        c = (q * -1.1381754653662795e-11 + 2.0876134024090145e-09) * q - 2.755731721268659e-07;
        c = ((c * q + 2.4801587298651292e-05) * q - 1.3888888888887322e-3) * q + 4.1666666666666664e-2;
    }
    sine = s * (q * x) + x;
    cosine = (c * q - T(0.5)) * q + T(1);
}

/// Up to here the multiples of the leading parts of π/2 are exact.
template <class T>
constexpr T reduction_limit = sizeof(T) == 4 ? T(1e4) : T(1e8);

template <class T>
[[gnu::always_inline]] inline void sincos_reduced(Vec<T> x, Vec<T>& cosine, Vec<T>& sine) {
    constexpr T to_integer = sizeof(T) == 4 ? T(0x1.8p23) : T(0x1.8p52);
    const Vec<T> shifted = x * T(0.6366197723675814) + to_integer, n = shifted - to_integer;
    if constexpr (sizeof(T) == 4) {
        x = x - n * 1.5703125F - n * 4.837512969970703e-4F - n * 7.549533620476723e-8F - n * 2.563344151594519e-12F;
    } else {
        x = x - n * 1.5707963109016418 - n * 1.5893254712295857e-08 - n * 6.123233995736766e-17;
    }
    Vec<T> c, s;
    sincos_near_zero<T>(x, c, s);
    const auto quarter = as<Bits<T>>(shifted);
    const Bits<T> exchange = (as<Bits<T>>(c) ^ as<Bits<T>>(s)) & (0U - (quarter & 1U));
    constexpr unsigned to_sign = 8 * sizeof(T) - 2;
    sine = as<Vec<T>>(as<Bits<T>>(s) ^ exchange ^ ((quarter & 2U) << to_sign));
    cosine = as<Vec<T>>(as<Bits<T>>(c) ^ exchange ^ (((quarter + 1U) & 2U) << to_sign));
}

}  // namespace orrery::cpu::ORRERY_ISA
