#pragma once

#include "compute/cpu/simd/sincos.hpp"
#include "models/pulse/cpu/loops.hpp"

namespace orrery::pulse::ORRERY_ISA {

using namespace cpu::ORRERY_ISA;
using cpu::Line;

/// Only for the propagator, which the CPU always computes in float64.
consteval double operator""_r(long double value) {
    return static_cast<double>(value);
}

/// The stepper's and the terms' kernel texts, compiled with a SIMD vector for `real`.
template <class T, uint fields = 1>
struct Dialect {
    using real = Vec<T>;
    using wide = real;

    struct Complex {
        real x, y;

        friend Complex operator+(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }
        friend Complex operator-(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }
        friend Complex operator*(real a, Complex b) { return {a * b.x, a * b.y}; }
    };

    static Complex complex(real x, real y) { return {x, y}; }
    static Complex get(Line line, std::size_t j) { return {vectors_at<T>(line.re)[j], vectors_at<T>(line.im)[j]}; }

    static void set(Line line, std::size_t j, Complex value) {
        vectors_at<T>(line.re)[j] = value.x;
        vectors_at<T>(line.im)[j] = value.y;
    }

    static real to_real(real x) { return x; }
    static real to_real(double x) { return all_lanes(static_cast<T>(x)); }
    static real real_exp(real x) { return by_precision<ORRERY_SLEEF_BOTH(exp, u10)>(x); }
    static real real_log(real x) { return by_precision<ORRERY_SLEEF_BOTH(log, u35)>(x); }
    static real real_sqrt(real x) { return by_precision<ORRERY_SLEEF_BOTH(sqrt, u35)>(x); }
    static real real_tanh(real x) { return by_precision<ORRERY_SLEEF_BOTH(tanh, u35)>(x); }

    static real floor(real x) {
        const real nearest = (x + 0x1.8p52) - 0x1.8p52;
        return nearest > x ? nearest - 1 : nearest;
    }

    static Complex cis(real angle) {
        Complex turn;
        sincos_reduced<T>(angle, turn.x, turn.y);
        return turn;
    }

    template <class Mask>
    static bool any_lane(Mask mask) {
        auto any = mask[0];
        for (std::size_t lane = 1; lane < lanes<T>; ++lane) any |= mask[lane];
        return any != 0;
    }

    /// A copy of the arguments, so that the compiler knows that no store changes them.
    struct Site : TermArguments {
        real point_values[point_count];  // NOLINT(modernize-avoid-c-arrays)
        std::size_t j;
    };

    template <class Arrays>
    struct ModeOf {
        Arrays arrays;
        std::size_t j;
    };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNCTION static
#define FIELDS fields
#define INOUT(Type) Type&
#define UNROLL _Pragma("GCC unroll 2")
#define ANY(condition) any_lane(condition)
#define real(x) to_real(x)
#define wide(x) to_real(x)
#define Mode const auto&
#define LOAD(array) get(mode.arrays.array, mode.j)
#define STORE(array, value) set(mode.arrays.array, mode.j, value)
#define EXPONENT(k) (mode.arrays.coefficients[k] * reinterpret_cast<const wide*>(mode.arrays.tables[k])[mode.j])
#define Site const Site&
#define ROW(row) get(site.rows[row], site.j)
#define SET_ROW(row, value) set(site.rows[row], site.j, value)
#define SET_REAL(row, value) (vectors_at<T>(site.rows[row].re)[site.j] = (value))
#define ALONG_Z(k) to_real(site.along_z[k])
#define AT_POINT(k) site.point_values[k]
#define AT_TIME(k) get(site.at_time[k], site.j)
#define CONSTANT(k) to_real(site.constants[k])
    // NOLINTEND(bugprone-macro-parentheses)

#include "models/pulse/engine/complex.kernel"
#include "models/pulse/engine/erk43.kernel"
#include "models/pulse/terms/carrier.kernel"
#include "models/pulse/terms/field.kernel"
#include "models/pulse/terms/gain.kernel"
#include "models/pulse/terms/kerr.kernel"
#include "models/pulse/terms/plasma.kernel"
#include "models/pulse/terms/rotational_raman.kernel"

#undef Site
#undef Mode
#undef wide
#undef real
};

}  // namespace orrery::pulse::ORRERY_ISA
