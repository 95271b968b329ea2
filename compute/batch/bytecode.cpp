#include "compute/batch/bytecode.hpp"

#include <fmt/format.h>

#include <array>

#include "compute/batch/routine.hpp"
#include "compute/formula/operations.hpp"

namespace orrery::batch {
namespace {

/// The top four bits of an operand say where it is, and the rest give its number or its slot.
enum class Place : std::uint8_t { nowhere, shared, scratch, constant, own, group };
constexpr std::array place_names{"nowhere", "shared", "scratch", "constant", "own", "group"};

template <class Number>
std::uint32_t operand_in(Place place, Number number) {
    return static_cast<std::uint32_t>(place) << 28U | static_cast<std::uint32_t>(number);
}

}  // namespace

Bytecode::Bytecode(const LinearIr& ir, std::span<const int> output_slots, const Schedule& schedule,
                   const ExchangeSlots& exchange, std::size_t shared)
    : words(schedule.tasks.size() + 2) {
    std::vector<std::uint32_t> places(ir.size());
    for (ValueId id = 0; id < ir.size(); ++id) {
        const IrInstruction& instruction = ir[id];
        if (instruction.op == Op::constant) {
            places[id] = operand_in(Place::constant, constants.size());
            constants.push_back(ir.node_of(instruction)->value);
        } else if (is_read_in_place(instruction)) {
            places[id] =
                operand_in(instruction.op == Op::input ? Place::own : Place::group, ir.node_of(instruction)->slot);
        } else if (instruction.op == Op::store) {
            places[id] = operand_in(Place::own, output_slots[instruction.index]);
        } else {
            const std::size_t exchange_slot = exchange.of_value[id];
            places[id] = exchange_slot < shared ? operand_in(Place::shared, exchange_slot)
                                                : operand_in(Place::scratch, exchange_slot - shared);
        }
    }
    words[0] = static_cast<std::uint32_t>(schedule.phases());
    words[1] = static_cast<std::uint32_t>(words.size());
    for (std::size_t task = 0; task < schedule.tasks.size(); ++task) {
        for (const ValueId id : schedule.tasks[task]) {
            const IrInstruction& instruction = ir[id];
            const Op op = instruction.op == Op::store ? Op::copy : instruction.op;
            std::array<std::uint32_t, 6> encoded{static_cast<std::uint32_t>(op), places[id]};
            for (std::size_t k = 0; k < instruction.arity; ++k) encoded[2 + k] = places[instruction.in[k]];
            if (op == Op::noise) encoded[2] = operand_in(Place::nowhere, ir.node_of(instruction)->slot);
            words.insert(words.end(), encoded.begin(), encoded.end());
        }
        words[task + 2] = static_cast<std::uint32_t>(words.size());
    }
}

std::string Bytecode::definitions() {
    std::string numbers = fmt::format("#define OPCODE_noise {}u\n", static_cast<int>(Op::noise)), cases;
    for (std::size_t place = 0; place < place_names.size(); ++place)
        numbers += fmt::format("#define IN_{} {}u\n", place_names[place], place);
    for (std::size_t opcode = 0; opcode < operation_table().size(); ++opcode) {
        const std::string_view pattern = operation_table()[opcode].device_text;
        if (!pattern.empty())
            cases +=
                fmt::format("case {}u: return {};\n", opcode, fmt::format(fmt::runtime(pattern), "a", "b", "c", "d"));
    }
    return numbers + "FUNCTION real compute(uint opcode, real a, real b, real c, real d) {\nswitch (opcode) {\n" +
           cases + "}\nreturn NOT_A_NUMBER;\n}\n";
}

}  // namespace orrery::batch
