#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compute/ir/linear_ir.hpp"

namespace orrery::batch {

/// The IR, encoded for `kernels/interpret.kernel`. Its registers are columns of scratch memory.
struct Bytecode {
    /// The opcode, the result's register, and four operands.
    static constexpr std::size_t words_per_instruction = 6;

    /// Output k is stored in the cell of `output_slots[k]`.
    Bytecode(const LinearIr& ir, std::span<const int> output_slots);

    /// The opcodes' numbers and the function `compute`, which must precede that kernel.
    static std::string definitions();

    std::vector<std::uint32_t> words;
    std::vector<double> constants;
    std::size_t registers = 0;
};

}  // namespace orrery::batch
