// liborrery is linked so that its own calls of `operator new` and `operator delete` come here. A large vector then
// gets a cached block, or else huge pages, which avoid 511 of 512 page faults; those can be half of the host's time in
// a GPU run. Other code in the process keeps its allocator.

#include "compute/system/large_allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "compute/system/machine.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real__Znwm(std::size_t bytes);
extern "C" void __real__ZdlPvm(void* memory, std::size_t bytes);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace orrery {
namespace {

constexpr std::size_t least_cached_bytes = std::size_t{64} << 10U;

/// It allocates nothing itself. A thread that finds it locked goes without, so a fork cannot leave it blocked.
class BlockCache {
public:
    void* take(std::size_t bytes, std::size_t alignment) {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock) return nullptr;
        std::size_t best = count_;
        for (std::size_t k = count_; k-- > 0;) {
            const auto [memory, size] = blocks_.at(k);
            const bool fits =
                size >= bytes && size - bytes <= bytes / 4 && reinterpret_cast<std::uintptr_t>(memory) % alignment == 0;
            if (fits && (best == count_ || size < blocks_.at(best).bytes)) best = k;
        }
        return best == count_ ? nullptr : remove(best);
    }

    /// Returns whether it has kept the block. The oldest make room.
    bool keep(void* memory) {
        const std::size_t size = malloc_usable_size(memory);
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock || size > capacity) return false;
        while (count_ == blocks_.size() || held_ + size > capacity) std::free(remove(0));
        blocks_.at(count_++) = {memory, size};
        held_ += size;
        return true;
    }

    void clear() {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        while (lock && count_ > 0) std::free(remove(0));
    }

    std::atomic<std::size_t> capacity = 0;

private:
    struct Block {
        void* memory;
        std::size_t bytes;
    };

    void* remove(std::size_t index) {
        const Block block = blocks_.at(index);
        std::shift_left(blocks_.data() + index, blocks_.data() + count_--, 1);
        held_ -= block.bytes;
        return block.memory;
    }

    std::mutex mutex_;
    std::array<Block, 64> blocks_{};
    std::size_t count_ = 0, held_ = 0;
};

constinit BlockCache block_cache;

bool is_cached(std::size_t bytes) {
    return bytes >= least_cached_bytes && bytes <= block_cache.capacity.load(std::memory_order_relaxed);
}

}  // namespace

// A sanitizer must see every block come and go.
void cache_freed_blocks() {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    static const std::size_t bytes = std::min(std::size_t{256} << 20U, memory_limit_bytes() / 32);
    block_cache.capacity = bytes;
#endif
}

void* cached_block(std::size_t bytes, std::size_t alignment) {
    return is_cached(bytes) ? block_cache.take(bytes, alignment) : nullptr;
}

void free_block(void* memory, std::size_t bytes) {
    if (!is_cached(bytes) || !block_cache.keep(memory)) std::free(memory);
}

void release_free_memory() {
    block_cache.clear();
    malloc_trim(0);
}

}  // namespace orrery

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] void* __wrap__Znwm(std::size_t bytes) {
    constexpr std::size_t large = std::size_t{4} << 20U;
    if (void* const cached = orrery::cached_block(bytes)) return cached;
    void* const memory = __real__Znwm(bytes);
    if (bytes >= large) orrery::prefer_huge_pages(memory, bytes);
    return memory;
}

extern "C" [[gnu::visibility("hidden")]] void __wrap__ZdlPvm(void* memory, std::size_t bytes) {
    if (!orrery::is_cached(bytes) || !orrery::block_cache.keep(memory)) __real__ZdlPvm(memory, bytes);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
