#pragma once

#include "compute/base/error.hpp"
#include "compute/target.hpp"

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

}  // namespace orrery
