#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace stand_in {

struct Index {
    unsigned x, y;
};

/// As in device_shim.cuh.
struct Thread {
    Index thread, block, grid;
    void (*barrier)(int line);
};

struct Module {
    void* library;
    std::string path;
    void (*run)(const Thread*, const void*);
    std::byte* shared_memory;
    unsigned argument_bytes, most_threads;
    unsigned shared_allowed = 48 << 10;
};

struct Launch {
    const Module* module;
    Index grid;
    unsigned threads, shared_bytes;
    std::vector<std::byte> arguments;
    std::size_t shuffle_seed;  ///< Unless it is 0, blocks and threads run in a random order.
};

/// Runs each block's threads as fibers from barrier to barrier, in ascending and descending order by turns, so that a
/// missing barrier shows. Shared memory starts as NaN. Returns the fault that it found, or nothing.
std::string execute(const Launch& launch);

}  // namespace stand_in
