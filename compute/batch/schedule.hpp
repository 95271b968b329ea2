#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/ir/linear_ir.hpp"

namespace orrery::batch {

/// Constants and cells belong to no task: each task that needs one reads it.
inline bool is_read_in_place(const IrInstruction& instruction) {
    return instruction.is_leaf() && instruction.op != Op::noise;
}

/// Instructions that one thread executes in order.
using Task = std::vector<ValueId>;

Task whole_task(const LinearIr& ir);

/// In the times of a multiply-add.
std::size_t cost_of(const LinearIr& ir, const Task& task);

/// The most values that a thread holds at once, if it reads each operand when it first needs it.
std::size_t peak_live_values(const LinearIr& ir, const Task& task);

/// One item's instructions, divided among several threads: its workers. They go through phases, with a barrier after
/// each. A worker's task in a phase needs only its own results, and those of earlier phases.
struct Schedule {
    /// Output k is stored in the cell of `output_slots[k]`, after all reads of that cell. No task holds much more than
    /// `most_live` values at once.
    Schedule(const LinearIr& ir, std::span<const int> output_slots, std::size_t worker_count, std::size_t most_live);

    [[nodiscard]] std::size_t phases() const { return tasks.size() / workers; }
    [[nodiscard]] std::span<const Task> phase(std::size_t k) const { return {&tasks[k * workers], workers}; }

    std::size_t workers;
    std::vector<Task> tasks;  ///< As [phase][worker].
};

/// Numbered places in memory that all workers of an item share. Low numbers are preferred.
struct ExchangeSlots {
    static constexpr std::uint32_t none = UINT32_MAX;

    /// A value that only its own task uses gets none, unless `for_all_values` is set.
    ExchangeSlots(const LinearIr& ir, const Schedule& schedule, bool for_all_values);

    std::vector<std::uint32_t> of_value;
    std::size_t count = 0;
};

}  // namespace orrery::batch
