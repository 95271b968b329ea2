#pragma once

#include <memory>

#include "compute/base/precision.hpp"
#include "compute/batch/listing.hpp"

namespace orrery::batch {

/// What machine code is called with. It visits `vectors` tiles.
struct Call {
    std::array<std::uintptr_t, most_ports> ports{};
    std::array<std::size_t, most_ports> tile_bytes{};
    std::byte* block = nullptr;  ///< Rows with a vector for each tile.
    std::byte* own = nullptr;    ///< Vectors that serve all tiles: the group's values, then room to spill registers.
    const std::byte* constants = nullptr;
    std::size_t vectors = 0;
};

/// Where a value is in memory: `offset` bytes from a port, or from one of the Call's other addresses.
struct Home {
    enum Base : std::uint8_t { block = most_ports, own, constants, nowhere };

    std::uint8_t base = nowhere;
    std::size_t offset = 0;
};

/// The code of one stage of a listing, for the instruction set in use.
struct Loop {
    void (*run)(const Call*) = nullptr;
    std::shared_ptr<void> memory;
    std::size_t own_bytes = 0;
};

/// `homes` has a place for each value that comes from outside the stage or is needed after it, and for each output.
/// The first of the constants must be −0. Spills begin `own_bytes` into the Call's own memory.
Loop assemble(const Listing& listing, std::span<const std::uint32_t> stage, std::span<const Home> homes,
              std::size_t own_bytes, Precision precision);

}  // namespace orrery::batch
