#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/cpu/simd.hpp"

namespace orrery::cpu {

/// Memory that a block of SIMD vectors is read from or written to.
struct BasePointer {
    std::byte* start = nullptr;
    std::size_t stride = 0;  ///< Bytes from one vector of the block to the next; 0 if one vector serves them all.
};

/// Where a value is: its vector j lies at `bases[base].start + j * bases[base].stride + offset`.
struct MemoryOperand {
    // The executor's own bases.
    static constexpr std::uint32_t constants = 0;  ///< The first of them is −0, the mask of the sign bit.
    static constexpr std::uint32_t spills = 1;     ///< One vector for each register that the JIT spills.
    static constexpr std::uint32_t rows = 2;       ///< One block for each value that passes from a loop to another.
    static constexpr std::uint32_t first_free_base = 3, nowhere = UINT32_MAX;

    std::uint32_t base = nowhere;
    std::size_t offset = 0;

    bool operator==(const MemoryOperand&) const = default;
};

/// One loop over a block: an instruction in the interpreter, or a stage that the JIT has compiled.
struct BlockCall {
    BlockKernel run = nullptr;
    // Plain arrays: a standard template used in `simd/` could be emitted with instructions that the processor lacks.
    MemoryOperand in[4], out[2];   // NOLINT(modernize-avoid-c-arrays)
    const double* data = nullptr;  ///< For `lookup`.
};

}  // namespace orrery::cpu
