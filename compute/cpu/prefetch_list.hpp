#pragma once

#include <utility>
#include <vector>

#include "compute/cpu/simd.hpp"

namespace orrery::cpu {

constexpr std::size_t cache_line = 64;

/// Collects the cache lines of a `Lookahead`, in memory that it keeps from one to the next.
class PrefetchList {
public:
    void add(const std::byte* start, std::size_t bytes) { add(start, divide_up(bytes, cache_line), cache_line); }

    void add(const std::byte* start, std::size_t lines, std::size_t stride) {
        const std::size_t room = count_ + lines + Lookahead::slack;
        if (lines_.size() < room) lines_.resize(2 * room);
        const std::byte** list = &lines_[count_];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < lines; ++k) list[k] = start + k * stride;
        count_ += lines;
    }

    /// It holds until more is added, which starts a new list.
    Lookahead take() { return {lines_.data(), lines_.data() + std::exchange(count_, 0)}; }

private:
    std::vector<const std::byte*> lines_;
    std::size_t count_ = 0;
};

}  // namespace orrery::cpu
