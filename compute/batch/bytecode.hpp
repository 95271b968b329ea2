#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compute/batch/schedule.hpp"

namespace orrery::batch {

/// A schedule, encoded for `kernels/interpret.kernel`.
struct Bytecode {
    /// Output k is stored in the cell of `output_slots[k]`. Every value needs an exchange slot; the first `shared` are
    /// in shared memory, and the rest are columns of scratch memory.
    Bytecode(const LinearIr& ir, std::span<const int> output_slots, const Schedule& schedule,
             const ExchangeSlots& exchange, std::size_t shared);

    /// The numbers of opcodes and places, and the function `compute`, which must precede that kernel.
    static std::string definitions();

    /// The number of phases, the word at which each task begins and the last ends, and then the instructions.
    std::vector<std::uint32_t> words;
    std::vector<double> constants;
};

}  // namespace orrery::batch
