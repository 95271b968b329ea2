#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "compute/batch/schedule.hpp"

namespace orrery::batch {

/// A routine's instructions as statements of the kernel dialect, for a function that has `call`, `constants` and
/// `member` as in `kernels/member.kernel`.
class RoutineText {
public:
    /// The statement that stores an output, from its number and its value.
    using Store = std::function<std::string(std::size_t, const std::string&)>;

    /// Appends to `constants` those that the statements read from memory.
    RoutineText(const LinearIr& ir, std::vector<double>& constants, Store store);

    /// For a thread that does everything.
    [[nodiscard]] std::string statements();

    /// For `worker` and `lane` of a workgroup, with the barriers. The first exchange slots are in shared memory, and
    /// the rest are columns of scratch memory.
    [[nodiscard]] std::string statements(const Schedule& schedule, const ExchangeSlots& exchange, std::size_t shared);

    /// An expression for the member's own cell, or for its group's.
    std::string cell(int slot, bool of_group = false);

    /// What must precede the statements and cells so far.
    [[nodiscard]] std::string declarations() const;

private:
    void print(const Task& task, std::size_t stretch, std::string& text);
    void load(ValueId id, std::string& text);
    void compute(ValueId id, std::string& text);

    const LinearIr& ir_;
    Store store_;
    std::vector<std::size_t> constant_numbers_;
    std::function<std::string(ValueId)> exchange_place_;  ///< Gives an empty text for a value that has none.
    std::set<std::pair<std::size_t, bool>> ports_;

    /// Of the task that is being printed: the values that it has so far, and its pairs of draws and sines.
    std::vector<std::string> names_;
    std::set<std::string> pairs_;
};

}  // namespace orrery::batch
