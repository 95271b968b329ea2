#include "models/pulse/simd/dialect.hpp"

namespace orrery::pulse::ORRERY_ISA {
namespace {

template <class T>
struct Loops {
    using D = Dialect<T>;
    using real = Vec<T>;
    using Complex = typename D::Complex;

    static double sum_of_lanes(real values) {
        double total = 0;
        for (std::size_t lane = 0; lane < lanes<T>; ++lane) total += values[lane];
        return total;
    }

    template <uint fields, auto function>
    [[gnu::flatten]] static double term(const TermArguments& arguments, std::size_t first, std::size_t end) {
        typename Dialect<T, fields>::Site site{arguments};
#pragma GCC unroll 8
        for (uint table = 0; table < point_count; ++table)
            site.point_values[table] = vectors_at<T>(arguments.at_point)[table];
        real peaks{};
        for (site.j = first; site.j < end; ++site.j) {
            if constexpr (std::is_void_v<decltype(function(site))>) {
                function(site);
            } else {
                const real value = function(site);
                peaks = value > peaks ? value : peaks;
            }
        }
        T peak = 0;
        for (std::size_t lane = 0; lane < lanes<T>; ++lane) peak = peaks[lane] > peak ? peaks[lane] : peak;
        return peak;
    }

    template <uint index>
    [[gnu::flatten]] static void stage(const StageLines& given, std::size_t vectors, double step, StepMeasures& sums) {
        typename D::template ModeOf<StageLines> mode{given};
        const StageLines& lines = mode.arrays;
        const real h = D::to_real(step);
        typename D::Norms norms{};
        for (std::size_t& j = mode.j; j < vectors; ++j) {
            Complex k = D::get(lines.work, j);
            if (index > stage_k1 && lines.weight != nullptr) {
                const real weight = vectors_at<T>(lines.weight)[j];
                k = lines.unweighted.re == nullptr ? weight * k
                                                   : D::weighted_sum(weight, k, D::get(lines.unweighted, j));
            }
            const Complex next = D::erk43_stage(mode, index, h, k, norms);
            if (index < stage_k5)
                D::set(lines.work, j, lines.before == nullptr ? next : vectors_at<T>(lines.before)[j] * next);
        }
        if (index == stage_k5) sums.difference += sum_of_lanes(norms.difference);
        if (index != stage_k4) return;
        sums.size += sum_of_lanes(norms.size);
        sums.quadrature += sum_of_lanes(norms.quadrature);
        sums.strength += sum_of_lanes(norms.strength);
    }

    /// In float64, whatever it is stored in.
    [[gnu::flatten]] static void propagate(Line to, const ExponentTerms& terms, std::size_t first, std::size_t end,
                                           bool multiplies) {
        using Wide = Dialect<double>;
        using Stored = Vec<T, lanes<double> * sizeof(T)>;
        for (Wide::ModeOf<ExponentTerms> mode{terms, first / lanes<double>}; mode.j < end / lanes<double>; ++mode.j) {
            Wide::Complex factor = Wide::propagator(mode, mode.arrays.phases, mode.arrays.losses);
            Stored &re = reinterpret_cast<Stored*>(to.re)[mode.j], &im = reinterpret_cast<Stored*>(to.im)[mode.j];
            if (multiplies)
                factor = Wide::times(
                    factor, {__builtin_convertvector(re, Vec<double>), __builtin_convertvector(im, Vec<double>)});
            re = __builtin_convertvector(factor.x, Stored);
            im = __builtin_convertvector(factor.y, Stored);
        }
    }

    [[gnu::flatten]] static void multiply_add(Line to, Line from, Line factors, std::size_t step, Line addend,
                                              std::size_t vectors) {
        const auto with = [&](auto multiply) {
            for (std::size_t j = 0; j < vectors; ++j) {
                const Complex product = multiply(D::get(from, j), j * step);
                D::set(to, j, addend.re == nullptr ? product : product + D::get(addend, j));
            }
        };
        if (factors.im != nullptr) {
            with([&](Complex value, std::size_t k) { return D::times(value, D::get(factors, k)); });
        } else if (factors.re != nullptr) {
            with([&](Complex value, std::size_t k) { return vectors_at<T>(factors.re)[k] * value; });
        } else {
            with([](Complex value, std::size_t) { return value; });
        }
    }

    /// Each lane gets the sum of those up to it.
    template <std::size_t shift, std::size_t... lane>
    static real prefix_sum(real values, std::index_sequence<lane...> all) {
        values += __builtin_shufflevector(real{}, values, (lane < shift ? 0 : lanes<T> + lane - shift)...);
        if constexpr (2 * shift < lanes<T>) return prefix_sum<2 * shift>(values, all);
        return values;
    }

    [[gnu::flatten]] static void integrate(Line row, bool lanes_are_times, std::size_t vectors) {
        const real* values = vectors_at<T>(row.re);
        real before = (lanes_are_times ? all_lanes(values[0][0]) : values[0]) * T(-0.5);
        for (std::size_t j = 0; j < vectors; ++j) {
            const real through =
                before + (lanes_are_times ? prefix_sum<1>(values[j], std::make_index_sequence<lanes<T>>()) : values[j]);
            before = lanes_are_times ? all_lanes(through[lanes<T> - 1]) : through;
            vectors_at<T>(row.im)[j] = through - values[j] * T(0.5);
        }
    }

    [[gnu::flatten]] static void sum(Line row, bool lanes_are_times, std::size_t vectors) {
        real sums{};
        for (std::size_t j = 0; j < vectors; ++j) sums += vectors_at<T>(row.re)[j];
        if (lanes_are_times) sums = D::to_real(sum_of_lanes(sums));
        for (std::size_t j = 0; j < vectors; ++j) vectors_at<T>(row.im)[j] = sums;
    }

    [[gnu::flatten]] static void expand(Line row, Line strip, const std::int32_t* slots, std::size_t vectors) {
        for (std::size_t j = 0; j < vectors; ++j)
            D::set(row, j, slots[j] < 0 ? Complex{} : D::get(strip, static_cast<std::size_t>(slots[j])));
    }

    [[gnu::flatten]] static void contract(Line strip, Line row, const std::int32_t* slots, std::size_t vectors) {
        for (std::size_t j = 0; j < vectors; ++j) {
            if (slots[j] >= 0) D::set(strip, static_cast<std::size_t>(slots[j]), D::get(row, j));
        }
    }

    [[gnu::flatten]] static double masked_norm(Line line, const std::size_t* vectors, const std::byte* masks,
                                               std::size_t count) {
        real total{};
        for (std::size_t j = 0; j < count; ++j) total += vectors_at<T>(masks)[j] * D::abs2(D::get(line, vectors[j]));
        return sum_of_lanes(total);
    }

#define ORRERY_SCALAR(name, ...) term<1, Dialect<T, 1>::name>,
#define ORRERY_VECTOR(name, ...) term<2, Dialect<T, 2>::name>,
    static constexpr CpuLoops table{{{ORRERY_PULSE_TERMS(ORRERY_SCALAR)}, {ORRERY_PULSE_TERMS(ORRERY_VECTOR)}},
                                    {stage<0>, stage<1>, stage<2>, stage<3>, stage<4>, stage<5>, stage<6>},
                                    propagate,
                                    multiply_add,
                                    integrate,
                                    sum,
                                    expand,
                                    contract,
                                    masked_norm};
};

}  // namespace

const CpuLoops& loops(Precision precision) {
    return precision == Precision::float32 ? Loops<float>::table : Loops<double>::table;
}

}  // namespace orrery::pulse::ORRERY_ISA
