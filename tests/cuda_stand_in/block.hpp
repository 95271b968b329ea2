#pragma once

#include <array>
#include <cstddef>
#include <span>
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
    unsigned (*shuffle)(unsigned mask, unsigned value, unsigned lane, unsigned width);
    void (*access)(const void* instruction, std::size_t address, unsigned bytes);  ///< Null unless it is counted.
};

struct Module {
    void* library;
    std::string path;
    void (*run)(const Thread*, const void*);
    std::byte* shared_memory;
    unsigned argument_bytes, most_threads;
    std::array<std::span<std::byte>, 2> static_shared;
    unsigned shared_allowed = 48 << 10;
    std::string name;
};

struct Launch {
    const Module* module;
    Index grid;
    unsigned threads, shared_bytes;
    std::vector<std::byte> arguments;
    std::size_t shuffle_seed;     ///< Unless it is 0, blocks and threads run in a random order.
    bool is_skipped, is_counted;  ///< The first block of a counted launch runs even if the launch is skipped.
};

/// Runs each block's warps as fibers from barrier to barrier, in ascending and descending order by turns, so that a
/// missing barrier shows. Shared memory starts as NaN. Returns the fault that it found, or nothing.
std::string execute(const Launch& launch);

}  // namespace stand_in
