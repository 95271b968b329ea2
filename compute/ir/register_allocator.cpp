#include "compute/ir/register_allocator.hpp"

#include <algorithm>
#include <utility>

namespace orrery {

RegisterAllocator::Assignment RegisterAllocator::assign(ValueId value, ValueId next_use) {
    ValueId evicted = no_value;
    if (free_.empty() && registers_.size() < limit_) {
        free_.push_back(static_cast<std::uint32_t>(registers_.size()));
        registers_.emplace_back();
    } else if (free_.empty()) {
        evicted = std::ranges::max_element(registers_, {}, &Register::next_use)->value;
        release(evicted);
    }
    const std::uint32_t number = register_of_[value] = free_.back();
    free_.pop_back();
    registers_[number] = {value, next_use};
    return {number, evicted};
}

void RegisterAllocator::retire(ValueId instruction, ValueId horizon) {
    const IrInstruction& retired = ir_[instruction];
    for (std::size_t k = 0; k < retired.arity; ++k) {
        const std::uint32_t number = register_of_[retired.in[k]];
        if (number == none) continue;
        registers_[number].next_use = retired.next_use[k];
        if (retired.next_use[k] >= horizon) release(retired.in[k]);
    }
}

void RegisterAllocator::release(ValueId value) {
    free_.push_back(std::exchange(register_of_[value], none));
}

}  // namespace orrery
