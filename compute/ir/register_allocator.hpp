#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compute/ir/linear_ir.hpp"

namespace orrery {

/// Gives values numbered registers while its caller walks through the IR. The JIT's vector registers are limited in
/// number; its spill slots, the interpreter's rows and the GPU bytecode's columns are registers without a limit.
class RegisterAllocator {
public:
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Assignment {
        std::uint32_t number;
        ValueId evicted;  ///< What the register held until now, which the caller must spill; or `no_value`.
    };

    explicit RegisterAllocator(const LinearIr& ir, std::size_t limit = SIZE_MAX)
        : ir_(ir), limit_(limit), register_of_(ir.size(), none) {}

    /// Takes the register that was freed last. At the limit it evicts the value that is needed latest.
    Assignment assign(ValueId value, ValueId next_use);

    /// Notes that this instruction has read its operands, and frees those that are not used again before `horizon`.
    void retire(ValueId instruction, ValueId horizon = no_value);

    void release(ValueId value);

    [[nodiscard]] std::uint32_t register_of(ValueId value) const { return register_of_[value]; }

    /// The most that were in use at once.
    [[nodiscard]] std::size_t count() const { return registers_.size(); }

private:
    struct Register {
        ValueId value = no_value, next_use = no_value;
    };

    const LinearIr& ir_;
    std::size_t limit_;
    std::vector<std::uint32_t> register_of_, free_;
    std::vector<Register> registers_;
};

}  // namespace orrery
