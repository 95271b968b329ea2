#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace orrery {
struct KernelSource;
}

/// Random numbers are Philox4x32-7 with the seed as key and the counter
///     (point / 2, trajectory, low word of the draw number, 256 · its high word + component).
/// An even point takes output words 0 and 1, an odd one 2 and 3, through `normal_draw.kernel`.
namespace orrery::philox {

/// Philox's authors found that seven rounds pass BigCrush. Their safety margin of three more is omitted, since random
/// numbers take a third of a noisy step.
constexpr int rounds = 7;
constexpr std::array<std::uint32_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};
constexpr std::array<std::uint32_t, 2> key_steps{0x9E3779B9, 0xBB67AE85};

constexpr std::uint32_t low_word(std::uint64_t value) {
    return static_cast<std::uint32_t>(value);
}

constexpr std::uint32_t high_word(std::uint64_t value) {
    return static_cast<std::uint32_t>(value >> 32U);
}

/// The four words of Philox4x32 or Philox4x64 for one counter, as Salmon et al. (2011) define them.
template <class Word>
constexpr std::array<Word, 4> words_for(std::array<Word, 4> counter, std::array<Word, 2> key, int round_count) {
    constexpr bool is_wide = sizeof(Word) == 8;
    constexpr std::array<std::uint64_t, 2> factors{is_wide ? 0xD2E7470EE14C6C93 : multipliers[0],
                                                   is_wide ? 0xCA5A826395121157 : multipliers[1]},
        steps{is_wide ? 0x9E3779B97F4A7C15 : key_steps[0], is_wide ? 0xBB67AE8584CAA73B : key_steps[1]};
    using Product = std::conditional_t<is_wide, __uint128_t, std::uint64_t>;
    for (int round = 0; round < round_count; ++round) {
        const Product first = Product{factors[0]} * counter[0], second = Product{factors[1]} * counter[2];
        counter = {static_cast<Word>(second >> 8 * sizeof(Word)) ^ counter[1] ^ key[0], static_cast<Word>(second),
                   static_cast<Word>(first >> 8 * sizeof(Word)) ^ counter[3] ^ key[1], static_cast<Word>(first)};
        key = {static_cast<Word>(key[0] + steps[0]), static_cast<Word>(key[1] + steps[1])};
    }
    return counter;
}

/// Philox4x64-10, which is NumPy's `Philox`.
constexpr std::array<std::uint64_t, 4> wide_words(const std::array<std::uint64_t, 4>& counter,
                                                  const std::array<std::uint64_t, 2>& key) {
    return words_for(counter, key, 10);
}

/// Adds the generator and its normal draws to a kernel.
KernelSource& include_draws(KernelSource& source);

}  // namespace orrery::philox
