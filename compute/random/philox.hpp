#pragma once

#include <array>
#include <cstdint>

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

/// Adds the generator and its normal draws to a kernel.
KernelSource& include_draws(KernelSource& source);

}  // namespace orrery::philox
