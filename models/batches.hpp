#pragma once

#include "compute/base/error.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/team.hpp"

namespace orrery {

/// Calls `make(items)` for as many as `wanted` if they fit the target's device, and for half as many whenever it turns
/// out to be too full. Counts above `unit` are multiples of it.
template <class Make>
auto make_to_fit(const Target& target, std::size_t wanted, std::size_t bytes_an_item, std::size_t unit, Make make) {
    std::size_t items = wanted;
    if (target.stream != nullptr) items = std::min(items, target.memory_bytes / 4 * 3 / bytes_an_item);
    for (;; items /= 2) {
        if (items < wanted && items > unit) items -= items % unit;
        try {
            return make(std::max<std::size_t>(items, 1));
        } catch (const DeviceMemoryError&) {
            if (items <= 1) throw;
        }
    }
}

/// Calls `work(block, worker)` for each block, where a worker is a member of the team, or on the CPU a thread.
template <class Work>
void for_each_block(const Team& team, std::size_t blocks, std::size_t operations, Work work) {
    if (team[0].stream != nullptr) {
        team.share(blocks, work);
        return;
    }
    cpu::parallel_for(blocks, operations, [&](std::size_t begin, std::size_t end, std::size_t thread) {
        for (std::size_t block = begin; block < end; ++block) work(block, thread);
    });
}

}  // namespace orrery
