#include "compute/batch/routine_text.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "compute/batch/call.hpp"
#include "compute/device/kernel_text.hpp"
#include "compute/formula/operations.hpp"

namespace orrery::batch {

RoutineText::RoutineText(const LinearIr& ir, std::vector<double>& constants, Store store)
    : ir_(ir), store_(std::move(store)), constant_numbers_(ir.size()), names_(ir.size()) {
    for (ValueId id = 0; id < ir.size(); ++id) {
        if (ir[id].op != Op::constant || !is_runtime_constant(ir.node_of(ir[id])->value)) continue;
        constant_numbers_[id] = constants.size();
        constants.push_back(ir.node_of(ir[id])->value);
    }
}

std::string RoutineText::statements() {
    // The first cells are all asked for at once, since each may take as long to arrive as a hundred operations.
    constexpr std::size_t early_cells = 32, stretch = 128;
    std::string text;
    for (ValueId id = 0, loaded = 0; id < ir_.size() && loaded < early_cells; ++id) {
        if (ir_[id].op != Op::input) continue;
        load(id, text);
        ++loaded;
    }
    print(whole_task(ir_), stretch, text);
    return text;
}

std::string RoutineText::statements(const Schedule& schedule, const ExchangeSlots& exchange, std::size_t shared) {
    constexpr std::size_t stretch = 24;
    exchange_place_ = [&](ValueId id) -> std::string {
        const std::size_t exchange_slot = exchange.of_value[id];
        if (exchange_slot == ExchangeSlots::none) return "";
        if (exchange_slot < shared) return fmt::format(FMT_COMPILE("EXCHANGED({}u)"), exchange_slot);
        return cell(slot_of(scratch_port, exchange_slot - shared));
    };
    std::string text;
    for (std::size_t phase = 0; phase < schedule.phases(); ++phase) {
        text += "switch (worker) {\n";
        for (std::size_t worker = 0; worker < schedule.workers; ++worker) {
            text += fmt::format("case {}u: {{\n", worker);
            print(schedule.phase(phase)[worker], stretch, text);
            text += "} break;\n";
        }
        text += "}\nBUFFER_BARRIER();\n";
    }
    exchange_place_ = nullptr;
    return text;
}

std::string RoutineText::cell(int slot, bool of_group) {
    ports_.emplace(port_of(slot), of_group);
    return fmt::format(FMT_COMPILE("{}{}.at[{}u]"), of_group ? "group" : "own", port_of(slot),
                       column_of(slot) * ColumnBuffer::device_tile);
}

std::string RoutineText::declarations() const {
    std::string text;
    for (const auto& [port, of_group] : ports_)
        text += fmt::format("Cells {0}{1} = {0}_cells(call, {1}u, member);\n", of_group ? "group" : "own", port);
    return text;
}

// A compiler cannot move a load past a store that might alias it. So each stretch of instructions has its loads first,
// and its stores last.
void RoutineText::print(const Task& task, std::size_t stretch, std::string& text) {
    std::string arithmetic, stores;
    for (std::size_t k = 0; k < task.size(); ++k) {
        const ValueId id = task[k];
        for (const ValueId operand : ir_[id].operands()) load(operand, text);
        if (ir_[id].op == Op::store) {
            stores += store_(ir_[id].index, names_[ir_[id].in[0]]);
        } else {
            compute(id, arithmetic);
            if (const std::string exchange_slot = exchange_place_ ? exchange_place_(id) : ""; !exchange_slot.empty())
                stores.append(exchange_slot).append(" = ").append(names_[id]).append(";\n");
        }
        if ((k + 1) % stretch != 0 && k + 1 != task.size()) continue;
        text.append(arithmetic).append(stores);
        arithmetic.clear();
        stores.clear();
    }
    for (const ValueId id : task) {
        names_[id].clear();
        for (const ValueId operand : ir_[id].operands()) names_[operand].clear();
    }
    pairs_.clear();
}

void RoutineText::load(ValueId id, std::string& text) {
    if (!names_[id].empty()) return;
    const IrInstruction& instruction = ir_[id];
    std::string place;
    if (!is_read_in_place(instruction)) {
        place = exchange_place_(id);
    } else if (instruction.op != Op::constant) {
        place = cell(ir_.node_of(instruction)->slot, instruction.op != Op::input);
    } else if (const double value = ir_.node_of(instruction)->value; is_runtime_constant(value)) {
        place = fmt::format(FMT_COMPILE("constants.at[{}u]"), constant_numbers_[id]);
    } else {
        names_[id] = literal(value);
        return;
    }
    names_[id] = fmt::format(FMT_COMPILE("v{}"), id);
    text.append("real ").append(names_[id]).append(" = ").append(place).append(";\n");
}

void RoutineText::compute(ValueId id, std::string& text) {
    const IrInstruction& instruction = ir_[id];
    const auto [a, b, c, d] = instruction.in;
    if (instruction.op == Op::noise) {
        const int draw = ir_.node_of(instruction)->slot;
        const std::string pair = fmt::format("draw{}", draw / 2);
        if (pairs_.insert(pair).second)
            text += fmt::format("Draw {} = draws_at(call, member, {}u, {});\n", pair, draw / 4, draw % 4 >= 2);
        names_[id] = fmt::format("real({}.{})", pair, draw % 2 == 0 ? "re" : "im");
    } else if (is_sine_or_cosine(instruction.op)) {
        const std::string pair = fmt::format("turn{}", a);
        if (pairs_.insert(pair).second) text += fmt::format("Complex {} = cis({});\n", pair, names_[a]);
        names_[id] = pair + (instruction.op == Op::cos ? ".x" : ".y");
    } else {
        const std::string_view pattern = table_row(instruction.op).device_text;
        if (pattern.empty()) throw std::logic_error("an operation that only the host can do has reached a kernel");
        names_[id] = fmt::format(FMT_COMPILE("v{}"), id);
        text.append("real ").append(names_[id]).append(" = ");
        fmt::format_to(std::back_inserter(text), fmt::runtime(pattern), names_[a], names_[b], names_[c], names_[d]);
        text += ";\n";
    }
}

}  // namespace orrery::batch
