#pragma once

#include "compute/cpu/simd/sincos.hpp"

namespace orrery::cpu::ORRERY_ISA {

/// To 2 ulp, with one division; a library's takes four times as long, and range sensors spend most of their time here.
/// The sign of a zero does not count.
template <class T>
[[gnu::always_inline]] inline Vec<T> angle_of(Vec<T> y, Vec<T> x) {
    using V = Vec<T>;
    constexpr T quarter_pi = T(0.7853981633974483),
                its_error = sizeof(T) == 4 ? T(-2.18556950e-8) : T(3.061616997868383e-17);
    const V across = magnitude<T>(x), up = magnitude<T>(y), one = all_lanes(T(1));
    const auto is_steep = up > across;
    const V low = is_steep ? across : up, high = is_steep ? up : across;

    // Beyond π/8 the angle is taken from the diagonal. Halving keeps the sum finite.
    const auto from_diagonal = high * T(0.41421356237309503) <= (high > 0 ? low : -one);
    const V ratio =
        (from_diagonal ? (low - high) * T(0.5) : low) / (from_diagonal ? low * T(0.5) + high * T(0.5) : high);
    const V t = low == high ? V{} : ratio, q = t * t, q2 = q * q;
    V series;
    if constexpr (sizeof(T) == 4) {
        series = ((q2 * -0.0645171887F - 0.142639498F) * q2 - 0.333333318F) + (q2 * 0.107436683F + 0.199995403F) * q;
    } else {
        const V even = ((((q2 * -0.019175404711104935 - 0.050854078345894844) * q2 - 0.06664510525508936) * q2 -
                         0.0909090457530649) *
                            q2 -
                        0.14285714284665682) *
                           q2 -
                       0.3333333333333333;
        const V odd =
            (((q2 * 0.03923044778479309 + 0.05858140904866328) * q2 + 0.07692183125376892) * q2 + 0.11111111015187018) *
                q2 +
            0.19999999999995516;
        series = odd * q + even;
    }
    const auto negated_if = [](auto condition, V value) {
        return as<V>(as<Bits<T>>(value) ^ (as<Bits<T>>(condition) & as<Bits<T>>(all_lanes(T(-0.0)))));
    };
    const V rest = negated_if(is_steep ^ (x < 0), series * (q * t) + t);
    const V eighths = T(2) - negated_if(x < 0, from_diagonal ? one : (is_steep ? V{} : one + one));
    const V angle = eighths * quarter_pi + (eighths * its_error + rest);
    return negated_if(y < 0, angle);
}

}  // namespace orrery::cpu::ORRERY_ISA
