#pragma once

#include <algorithm>
#include <span>

#include "compute/base/copy.hpp"
#include "compute/base/precision.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::cpu {

/// One core copies at a fraction of the rate of the memory, or of the bus to a GPU.
inline void parallel_copy(std::span<const std::byte> from, std::byte* to) {
    constexpr std::size_t part = std::size_t{512} << 10U;
    if (from.size() < 2 * part) {
        bulk_copy(from, to);
        return;
    }
    parallel_for(divide_up(from.size(), part), from.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
        bulk_copy(from.first(std::min(end * part, from.size())).subspan(begin * part), to + begin * part);
    });
}

}  // namespace orrery::cpu
