#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/base/precision.hpp"
#include "compute/cpu/executor/block_call.hpp"
#include "compute/ir/linear_ir.hpp"

namespace orrery::cpu {

/// The instructions from `begin` up to `end`.
struct IrRange {
    ValueId begin, end;
};

struct MachineCode {
    std::vector<BlockKernel> loops;  ///< One for each range.
    std::size_t spill_slots = 0;
    std::shared_ptr<void> memory;
};

/// Whether the JIT leaves this operation to the interpreter's loop.
bool jit_calls_out(Op op, InstructionSet set);

/// Compiles each range into one loop over a block. `homes` has the memory of each leaf, of each store, and of each
/// value that is used outside its range. Gives nothing if there is no JIT for this processor, or if the system refuses
/// executable memory.
std::optional<MachineCode> jit_compile(const LinearIr& ir, std::span<const IrRange> ranges,
                                       std::span<const MemoryOperand> homes, Precision precision);

}  // namespace orrery::cpu
