#include "models/pulse/cpu/term_kernels.hpp"
#include "models/pulse/simd/values.hpp"

namespace orrery::pulse::ORRERY_ISA {
namespace {

/// The integral of a row from its first sample, by trapezoids, vector after vector.
template <class T>
class RunningIntegral {
public:
    using real = Vec<T>;

    explicit RunningIntegral(bool is_spread) : is_spread_(is_spread) {}

    real next(real values, bool is_first) {
        if (is_first) sum_ = (is_spread_ ? all_lanes(values[0]) : values) * T(-0.5);
        const real through = sum_ + (is_spread_ ? scanned<1>(values, std::make_index_sequence<lanes<T>>()) : values);
        sum_ = is_spread_ ? all_lanes(through[lanes<T> - 1]) : through;
        return through - values * T(0.5);
    }

private:
    /// Each lane gets the sum of those up to it.
    template <std::size_t shift, std::size_t... lane>
    static real scanned(real values, std::index_sequence<lane...> all) {
        values += __builtin_shufflevector(real{}, values, (lane < shift ? 0 : lanes<T> + lane - shift)...);
        if constexpr (2 * shift < lanes<T>) return scanned<2 * shift>(values, all);
        return values;
    }

    bool is_spread_;
    real sum_{};
};

template <class T>
struct Loops {
    using real = Vec<T>;

    static real exponential(real x) { return by_precision<ORRERY_SLEEF_BOTH(exp, u10)>(x); }

    static real field_at(Line a, Line carrier, std::size_t j) {
        const Pair<T> value = value_at<T>(a, j), c = value_at<T>(carrier, j);
        return value.re * c.re - value.im * c.im;
    }

    [[gnu::flatten]] static void intensity(std::byte* to, Line x, Line y, Line carrier, const std::byte* scale,
                                           double factor, std::size_t vectors) {
        const real size = *vectors_at<T>(scale) * static_cast<T>(factor);
        for (std::size_t j = 0; j < vectors; ++j) {
            const auto square = [&](Line a) {
                const Pair<T> value = carrier.re == nullptr ? value_at<T>(a, j) : Pair<T>{field_at(a, carrier, j)};
                return value.re * value.re + value.im * value.im;
            };
            vectors_at<T>(to)[j] = size * (y.re == nullptr ? square(x) : square(x) + square(y));
        }
    }

    [[gnu::flatten]] static void weigh(Line to, Line a, Line carrier, const std::byte* reals, std::size_t vectors) {
        for (std::size_t j = 0; j < vectors; ++j) {
            const real weight = vectors_at<T>(reals)[j];
            if (carrier.re == nullptr) {
                set_value<T>(to, j, {weight * value_at<T>(a, j).re, weight * value_at<T>(a, j).im});
            } else {
                const real field = weight * field_at(a, carrier, j);
                set_value<T>(to, j, {field * value_at<T>(carrier, j).re, -field * value_at<T>(carrier, j).im});
            }
        }
    }

    [[gnu::flatten]] static void add_product(Line to, Line from, Line factors, double re, double im,
                                             std::size_t vectors) {
        const Pair<T> common{all_lanes(static_cast<T>(re)), all_lanes(static_cast<T>(im))};
        for (std::size_t j = 0; j < vectors; ++j) {
            const Pair<T> factor =
                factors.re == nullptr ? common : fft::times(value_at<T>(factors, j), common.re, common.im);
            set_value<T>(to, j, value_at<T>(to, j) + fft::times(value_at<T>(from, j), factor.re, factor.im));
        }
    }

    template <class Mask>
    static bool is_any(Mask mask) {
        auto any = mask[0];
        for (std::size_t lane = 1; lane < lanes<T>; ++lane) any |= mask[lane];
        return any != 0;
    }

    [[gnu::flatten]] static void ionise(std::byte* v, std::byte* ionised, const RateLaw& law, bool is_spread,
                                        std::size_t vectors) {
        const auto offset = static_cast<T>(law.offset), power = static_cast<T>(law.power),
                   barrier = static_cast<T>(law.barrier);
        // A chance of e^20 in one step leaves no neutrals, and a larger one could overflow.
        const real least = all_lanes(static_cast<T>(law.least)), certain = all_lanes(T(20));
        RunningIntegral<T> dose(is_spread);
        real share{};
        bool was_lit = false;
        for (std::size_t j = 0; j < vectors; ++j) {
            const real given = vectors_at<T>(v)[j], strength = given >= least ? given : least;
            const bool is_lit = is_any(given >= least);
            real chance{};
            if (is_lit) {
                const real exponent =
                    offset + power * by_precision<ORRERY_SLEEF_BOTH(log, u35)>(strength) -
                    (barrier > 0 ? barrier / by_precision<ORRERY_SLEEF_BOTH(sqrt, u35)>(strength) : real{});
                chance = given >= least ? exponential(exponent < certain ? exponent : certain) : real{};
            }
            if (is_lit || was_lit) share = -by_precision<ORRERY_SLEEF_BOTH(expm1, u10)>(-dose.next(chance, j == 0));
            was_lit = is_lit;
            vectors_at<T>(ionised)[j] = share;
            vectors_at<T>(v)[j] = is_lit ? chance * (1 - share) / strength : real{};
        }
    }

    [[gnu::flatten]] static void saturate(std::byte* u, bool is_average, bool is_spread, std::size_t vectors) {
        real* values = vectors_at<T>(u);
        if (!is_average) {
            RunningIntegral<T> passed(is_spread);
            for (std::size_t j = 0; j < vectors; ++j) values[j] = exponential(-passed.next(values[j], j == 0));
            return;
        }
        real sums{};
        for (std::size_t j = 0; j < vectors; ++j) sums += values[j];
        T sum = 0;
        for (std::size_t lane = 0; lane < lanes<T>; ++lane) sum += sums[lane];
        const real left = 1 / (1 + (is_spread ? all_lanes(sum) : sums));
        for (std::size_t j = 0; j < vectors; ++j) values[j] = left;
    }

    static constexpr TermKernels table{intensity, weigh, add_product, ionise, saturate};
};

}  // namespace

const TermKernels& terms(Precision precision) {
    return precision == Precision::float32 ? Loops<float>::table : Loops<double>::table;
}

}  // namespace orrery::pulse::ORRERY_ISA
