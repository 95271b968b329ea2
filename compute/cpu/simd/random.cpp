// Compiled with -ffp-contract=off: see normal_draw.kernel.

#include "compute/cpu/simd/lanes.hpp"
#include "compute/random/philox.hpp"

namespace orrery::cpu::ORRERY_ISA {
namespace {

using Single = Vec<float>;
using Word = Vec<std::uint32_t>;

/// A word in the low half of each 64-bit lane, where the widening product looks. The high halves hold rubbish.
using Spread = Vec<std::uint64_t>;

Single signed_value(Word word) {
    return __builtin_convertvector(as<Vec<std::int32_t>>(word), Single);
}

Word bits_of(Single value) {
    return as<Word>(value);
}

Single from_bits(Word word) {
    return as<Single>(word);
}

template <class Factor>
Single unfused_product(Single a, Factor b) {
    return a * b;
}

#define FUNCTION inline
#define PRECISE
#include "compute/random/normal_draw.kernel"

Spread widening_product(Spread a, std::uint32_t b) {
    using Integers = Vec<long long>;
    return as<Spread>(ORRERY_INTRINSIC(mul_epu32)(as<Integers>(a), as<Integers>(all_lanes<std::uint64_t>(b))));
}

struct Counters {
    Spread a, b, c, d;
};

/// Philox's constant counter words and round keys, in every lane.
struct Keys {
    Spread third, fourth;
    Spread round[philox::rounds][2];  // NOLINT(modernize-avoid-c-arrays)

    explicit Keys(const DrawSites& sites)
        : third(all_lanes<std::uint64_t>(sites.draw)),
          fourth(all_lanes<std::uint64_t>((sites.draw >> 32U << 8U) + sites.component)) {
        constexpr std::uint64_t first_step = philox::key_steps[0], second_step = philox::key_steps[1];
        Spread first = all_lanes(sites.seed), second = all_lanes(sites.seed >> 32U);
        for (auto& keys : round) {
            keys[0] = first;
            keys[1] = second;
            first += first_step;
            second += second_step;
        }
    }
};

Counters philox_round(const Counters& in, const Keys& keys, int round) {
    constexpr std::uint32_t first = philox::multipliers[0], second = philox::multipliers[1];
    const Spread p = widening_product(in.a, first), q = widening_product(in.c, second);
    return {(q >> 32U) ^ (in.b ^ keys.round[round][0]), q, (p >> 32U) ^ (in.d ^ keys.round[round][1]), p};
}

template <std::size_t... lane>
Word low_halves(Spread first, Spread second, std::index_sequence<lane...>) {
#if ORRERY_VECTOR_BYTES == 32
    // GCC would take three instructions, two of them slow.
    const Single by_halves = _mm256_shuffle_ps(as<Single>(first), as<Single>(second), 0x88);
    return as<Word>(_mm256_permute4x64_pd(as<Vec<double>>(by_halves), 0xD8));
#else
    return __builtin_shufflevector(as<Word>(first), as<Word>(second), (2 * lane)...);
#endif
}

void store(Vec<float>* to, Single values) {
    *to = values;
}

void store(Vec<double>* to, Single values) {
    to[0] = widened_half<0>(values);
    to[1] = widened_half<1>(values);
}

constexpr std::size_t spreads_at_once = 32;

/// Independent chains hide the products' latency.
constexpr std::size_t together = 4;

void scramble(Counters* counters, const Keys& keys) {
#pragma GCC unroll 10
    for (int round = 0; round < philox::rounds; ++round) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < together; ++k) counters[k] = philox_round(counters[k], keys, round);
    }
}

Spread lane_numbers() {
    Spread lane{};
    for (std::size_t k = 0; k < lanes<double>; ++k) lane[k] = k;
    return lane;
}

/// Whole pairs of spreads: in float64 that may be one vector more than asked for.
template <class T>
void store_normals(Vec<T>* re, Vec<T>* im, const Spread* first, const Spread* second, std::size_t count) {
    constexpr std::size_t parts = lanes<T> / lanes<double>;
    constexpr auto all = std::make_index_sequence<lanes<float>>();
    // Three loops, because the processor overlaps the turns of a short one and not those of a long one.
    Single radius[spreads_at_once / 2];  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t s = 0; s < count; s += 2)
        radius[s / 2] = minus_log_uniform(low_halves(first[s], first[s + 1], all));
    for (std::size_t s = 0; s < count; s += 2) radius[s / 2] = square_root(radius[s / 2]);
    for (std::size_t s = 0; s < count; s += 2) {
        const Draw draw = turned(radius[s / 2], low_halves(second[s], second[s + 1], all));
        store(re + s / parts, draw.re);
        store(im + s / parts, draw.im);
    }
}

/// Words for `count` spreads of sites. Spread `s` starts at lane `s % parts` of vector `s / parts`.
/// When `paired`, each counter serves two vectors in turn; else each takes the half of its output that is its own.
template <std::size_t parts, bool paired>
void random_words(Spread* first, Spread* second, std::size_t count, const DrawSites& sites, const Keys& keys) {
    constexpr std::size_t width = lanes<double>;
    const Spread lane = lane_numbers();
    const Spread first_points = sites.point + widening_product(lane, sites.point_per_lane);
    const Spread first_trajectories = sites.trajectory + widening_product(lane, sites.trajectory_per_lane);
    const auto place_of = [](std::size_t s) { return paired ? s + s / parts * parts : s; };
    const auto points_at = [&](std::size_t s) {
        return first_points + (s / parts * sites.point_per_vector + s % parts * width * sites.point_per_lane);
    };
    for (std::size_t start = 0; place_of(start) < count; start += together) {
        Counters counters[together];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
        for (std::size_t k = 0; k < together; ++k) {
            const Spread trajectories = first_trajectories + k % parts * width * sites.trajectory_per_lane;
            counters[k] = {points_at(place_of(start + k)) >> 1U, trajectories, keys.third, keys.fourth};
        }
        scramble(counters, keys);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < together; ++k) {
            const std::size_t s = place_of(start + k);
            const Spread odd = paired ? Spread{} : 0U - (points_at(s) & 1U);
            first[s] = counters[k].a ^ (odd & (counters[k].a ^ counters[k].c));
            second[s] = counters[k].b ^ (odd & (counters[k].b ^ counters[k].d));
            if (paired) {
                first[s + parts] = counters[k].c;
                second[s + parts] = counters[k].d;
            }
        }
    }
}

template <class T>
[[gnu::flatten]] void normal_draws(Line to, const DrawSites& block, std::size_t vectors) {
    constexpr std::size_t parts = lanes<T> / lanes<double>, vectors_at_once = spreads_at_once / parts;
    const bool paired = block.point_per_vector == 1 && block.point % 2 == 0 && block.point_per_lane % 2 == 0;
    const Keys keys(block);
    DrawSites sites = block;
    for (std::size_t done = 0; done < vectors; done += vectors_at_once) {
        const std::size_t count = parts * (vectors - done < vectors_at_once ? vectors - done : vectors_at_once);
        Spread first[spreads_at_once], second[spreads_at_once];  // NOLINT(modernize-avoid-c-arrays)
        if (paired) {
            random_words<parts, true>(first, second, count, sites, keys);
        } else {
            random_words<parts, false>(first, second, count, sites, keys);
        }
        sites.point += static_cast<std::uint32_t>(vectors_at_once) * sites.point_per_vector;
        store_normals<T>(vectors_at<T>(to.re) + done, vectors_at<T>(to.im) + done, first, second, count);
    }
}

template <class T>
[[gnu::flatten]] void four_draws(std::byte* const* rows, const DrawSites& sites, std::size_t vectors) {
    constexpr std::size_t parts = lanes<T> / lanes<double>, vectors_at_once = spreads_at_once / parts;
    const Keys keys(sites);
    const Spread trajectory = all_lanes<std::uint64_t>(sites.trajectory);
    Spread points = lane_numbers() + sites.point;
    for (std::size_t done = 0; done < vectors; done += vectors_at_once) {
        const std::size_t count = parts * (vectors - done < vectors_at_once ? vectors - done : vectors_at_once);
        Spread words[4][spreads_at_once];  // NOLINT(modernize-avoid-c-arrays)
        for (std::size_t start = 0; start < count; start += together) {
            Counters counters[together];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
            for (Counters& counter : counters) {
                counter = {points, trajectory, keys.third, keys.fourth};
                points += lanes<double>;
            }
            scramble(counters, keys);
#pragma GCC unroll 4
            for (std::size_t k = 0; k < together; ++k) {
                words[0][start + k] = counters[k].a;
                words[1][start + k] = counters[k].b;
                words[2][start + k] = counters[k].c;
                words[3][start + k] = counters[k].d;
            }
        }
        for (std::size_t k = 0; k < 4; k += 2)
            store_normals<T>(vectors_at<T>(rows[k]) + done, vectors_at<T>(rows[k + 1]) + done, words[k], words[k + 1],
                             count);
    }
}

}  // namespace

template <class T>
void add_random_kernels(SimdKernels& table) {
    table.normal_draws = normal_draws<T>;
    table.four_draws = four_draws<T>;
}

template void add_random_kernels<float>(SimdKernels&);
template void add_random_kernels<double>(SimdKernels&);

}  // namespace orrery::cpu::ORRERY_ISA
