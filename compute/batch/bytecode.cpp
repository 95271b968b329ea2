#include "compute/batch/bytecode.hpp"

#include <fmt/format.h>

#include <array>

#include "compute/batch/routine.hpp"
#include "compute/formula/operations.hpp"
#include "compute/ir/register_allocator.hpp"

namespace orrery::batch {

Bytecode::Bytecode(const LinearIr& ir, std::span<const int> output_slots) {
    RegisterAllocator allocator(ir);
    for (ValueId id = 0; id < ir.size(); ++id) {
        const IrInstruction& instruction = ir[id];
        std::array<std::size_t, 4> operands{};
        for (std::size_t k = 0; k < instruction.arity; ++k) operands[k] = allocator.register_of(instruction.in[k]);
        if (instruction.op == Op::constant) {
            operands = {constants.size()};
            constants.push_back(ir.node_of(instruction)->value);
        } else if (instruction.is_leaf() || instruction.op == Op::store) {
            const int slot = instruction.is_leaf() ? ir.node_of(instruction)->slot : output_slots[instruction.index];
            operands = {port_of(slot), column_of(slot), operands[0]};
        }
        allocator.retire(id);
        words.push_back(static_cast<std::uint32_t>(instruction.op));
        words.push_back(instruction.op == Op::store ? 0 : allocator.assign(id, instruction.first_use).number);
        for (const std::size_t operand : operands) words.push_back(static_cast<std::uint32_t>(operand));
    }
    registers = allocator.count();
}

std::string Bytecode::definitions() {
    std::string opcodes, cases;
    for (std::size_t opcode = 0; opcode < operation_table().size(); ++opcode) {
        const Operation& row = operation_table()[opcode];
        if (row.kind == Operation::Kind::leaf || row.kind == Operation::Kind::memory) {
            opcodes += fmt::format("#define OPCODE_{} {}u\n", row.name, opcode);
        } else if (row.kind != Operation::Kind::composite) {
            const std::string value = fmt::format(fmt::runtime(row.device_text), "a", "b", "c", "d");
            cases += fmt::format("case {}u: return {};\n", opcode, value);
        }
    }
    return opcodes + "FUNCTION real compute(uint opcode, real a, real b, real c, real d) {\nswitch (opcode) {\n" +
           cases + "}\nreturn NOT_A_NUMBER;\n}\n";
}

}  // namespace orrery::batch
