#pragma once

#include <cstddef>

/// A cache of large freed blocks. The allocator returns such blocks to the system, so each run in a loop would fault
/// their pages in again, which takes longer than most passes over them.
namespace orrery {

/// From now on up to 256 MB of freed blocks are kept. A process that makes one run has no use for that.
void cache_freed_blocks();

/// A block of about this size with any contents, which `free_block` or `std::free` takes. Null if none is kept.
void* cached_block(std::size_t bytes, std::size_t alignment = 1);

/// `std::free`, for a block of at least `bytes`.
void free_block(void* memory, std::size_t bytes);

/// Returns the cached blocks and the allocator's unused memory to the system.
void release_free_memory();

}  // namespace orrery
