#include "compute/ir/linear_ir.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "compute/formula/operations.hpp"

namespace orrery {
namespace {

using Code = std::vector<IrInstruction>;

ValueId append(Code& code, const IrInstruction& instruction) {
    code.push_back(instruction);
    return static_cast<ValueId>(code.size() - 1);
}

/// The expansion of each composite operation, as a graph whose `Op::uniform` leaves stand for the operands.
const Real& expansion_of(Op op) {
    static const std::vector<Real> graphs = [] {
        const Operands<Real> x{leaf(Op::uniform, 0), leaf(Op::uniform, 1), leaf(Op::uniform, 2), leaf(Op::uniform, 3)};
        std::vector<Real> all;
        for (const Operation& row : operation_table()) all.push_back(row.expansion != nullptr ? row.expansion(x) : 0);
        return all;
    }();
    return graphs[static_cast<std::size_t>(op)];
}

/// Turns graphs into instructions, one for each distinct node, and inlines the expansions of composite operations.
struct Lowering {
    using Values = std::unordered_map<std::uint64_t, ValueId>;

    ValueId lower(const Real& node) { return lower(node, values, {}); }

    /// Within an expansion, `operands` are the values of its leaves.
    ValueId lower(const Real& node, Values& known, std::span<const ValueId> operands) {
        if (!operands.empty() && node->op == Op::uniform) return operands[static_cast<std::size_t>(node->slot)];
        if (!operands.empty() && node->op == Op::constant) return lower(node);
        if (const auto found = known.find(node->id); found != known.end()) return found->second;

        IrInstruction instruction{node->op, static_cast<std::uint8_t>(node->arguments.size())};
        for (std::size_t k = 0; k < instruction.arity; ++k)
            instruction.in[k] = lower(node->arguments[k], known, operands);
        if (table_row(node->op).kind == Operation::Kind::composite) {
            Values local;
            return known[node->id] = lower(expansion_of(node->op), local, instruction.operands());
        }
        if (instruction.is_leaf() || node->op == Op::lookup) {
            instruction.index = static_cast<std::uint32_t>(nodes.size());
            nodes.push_back(node);
        }
        return known[node->id] = append(code, instruction);
    }

    Code code;
    std::vector<Real> nodes;
    Values values;
};

/// Folds each product that only one sum uses into that sum, and each comparison into the selections that it decides.
/// What is folded stays behind as dead code.
void fuse(Code& code, const std::vector<Real>& nodes) {
    std::vector<std::uint32_t> uses(code.size());
    for (const IrInstruction& instruction : code) {
        for (const ValueId operand : instruction.operands()) ++uses[operand];
    }
    const auto is_lone_product = [&](ValueId id) { return code[id].op == Op::multiply && uses[id] == 1; };
    const auto is_constant = [&](ValueId id, double value) {
        return code[id].op == Op::constant && nodes[code[id].index].is(value);
    };
    const auto is_comparison = [&](const IrInstruction& test) {
        return test.arity == 4 && is_constant(test.in[2], 1) && is_constant(test.in[3], 0);
    };
    for (IrInstruction& instruction : code) {
        const auto [a, b, c, d] = instruction.in;
        const bool adds = instruction.op == Op::add, is_sum = adds || instruction.op == Op::subtract;
        if (is_sum && is_lone_product(b)) {
            instruction = {adds ? Op::multiply_add : Op::negate_multiply_add, 3, {code[b].in[0], code[b].in[1], a}};
        } else if (is_sum && is_lone_product(a)) {
            instruction = {adds ? Op::multiply_add : Op::multiply_subtract, 3, {code[a].in[0], code[a].in[1], b}};
        } else if (instruction.op == Op::if_equal && is_constant(b, 0) && is_comparison(code[a])) {
            instruction = {code[a].op, 4, {code[a].in[0], code[a].in[1], d, c}};
        }
    }
}

/// Appends to `order` what `id` needs, depth first, and then `id`.
void visit_depth_first(const Code& code, ValueId id, std::vector<bool>& visited, std::vector<ValueId>& order) {
    if (visited[id]) return;
    visited[id] = true;
    // The addend first: in a long sum, the factors of each term then wait for nothing.
    if (is_fused(code[id].op)) visit_depth_first(code, code[id].in[2], visited, order);
    for (const ValueId operand : code[id].operands()) visit_depth_first(code, operand, visited, order);
    order.push_back(id);
}

/// The instructions that `order` lists, in that order.
Code reordered(const Code& code, std::span<const ValueId> order) {
    std::vector<ValueId> new_id(code.size());
    Code result;
    result.reserve(order.size());
    for (const ValueId id : order) {
        new_id[id] = append(result, code[id]);
        for (std::size_t k = 0; k < code[id].arity; ++k) result.back().in[k] = new_id[code[id].in[k]];
    }
    return result;
}

Code without_dead_code(const Code& code) {
    std::vector<bool> visited(code.size());
    std::vector<ValueId> order;
    for (ValueId id = 0; id < code.size(); ++id) {
        if (code[id].op == Op::store) visit_depth_first(code, id, visited, order);
    }
    return reordered(code, order);
}

/// Calls and stores come as early as they can. Other instructions wait until they are needed, so that few values have
/// to be kept from one stage to the next.
void assign_stages(Code& code, const std::function<bool(Op)>& is_call) {
    for (IrInstruction& instruction : code) {
        for (const ValueId operand : instruction.operands())
            instruction.stage = std::max(instruction.stage, (code[operand].stage + 1) / 2 * 2);
        if (is_call(instruction.op)) ++instruction.stage;
    }
    std::vector<std::uint32_t> needed(code.size(), UINT32_MAX);
    for (std::size_t id = code.size(); id-- > 0;) {
        IrInstruction& instruction = code[id];
        if (instruction.stage % 2 == 0 && instruction.op != Op::store) instruction.stage = needed[id];
        for (const ValueId operand : instruction.operands())
            needed[operand] = std::min(needed[operand], instruction.stage / 2 * 2);
    }
}

/// Sorts by stage. A store follows its value at once, but not before the last use of an input that it overwrites.
Code scheduled(Code code, const std::vector<Real>& nodes, std::span<const int> overwrites) {
    using Time = std::pair<std::uint32_t, ValueId>;  // The stage, and the place within it.
    std::vector<Time> times(code.size());
    std::unordered_map<int, Time> last_use;
    std::unordered_map<ValueId, ValueId> first_of_angle;
    for (ValueId id = 0; id < code.size(); ++id) {
        const IrInstruction& instruction = code[id];
        const bool is_paired = is_sine_or_cosine(instruction.op);
        times[id] = {instruction.stage, is_paired ? first_of_angle.emplace(instruction.in[0], id).first->second : id};
        for (const ValueId operand : instruction.operands()) {
            if (code[operand].op != Op::input || overwrites.empty()) continue;
            for (const int slot : {nodes[code[operand].index]->slot, IrOptions::any_input})
                last_use[slot] = std::max(last_use[slot], times[id]);
        }
    }
    for (ValueId id = 0; id < code.size(); ++id) {
        if (code[id].op != Op::store) continue;
        Time time = times[code[id].in[0]];
        if (!overwrites.empty()) time = std::max(time, last_use[overwrites[code[id].index]]);
        times[id] = time.first % 2 == 0 ? time : Time{time.first + 1, 0};
        code[id].stage = times[id].first;
    }
    std::vector<ValueId> order(code.size());
    std::iota(order.begin(), order.end(), 0);
    // Among stores that wait for one instruction, that of the newest value is first: it may then be done in place.
    std::ranges::stable_sort(order, {}, [&](ValueId id) {
        return std::pair(times[id], code[id].op == Op::store ? no_value - code[id].in[0] : 0);
    });
    return reordered(code, order);
}

void analyse_liveness(Code& code) {
    for (auto id = static_cast<ValueId>(code.size()); id-- > 0;) {
        IrInstruction& instruction = code[id];
        for (std::size_t k = 0; k < instruction.arity; ++k) instruction.next_use[k] = code[instruction.in[k]].first_use;
        for (const ValueId operand : instruction.operands()) code[operand].first_use = id;
    }
}

}  // namespace

LinearIr::LinearIr(std::span<const Real> outputs, const IrOptions& options) : output_count_(outputs.size()) {
    Lowering lowering;
    for (std::uint32_t k = 0; k < outputs.size(); ++k) {
        // Outputs that exchange two inputs could not both be stored after the other's read.
        const bool needs_copy = outputs[k]->op == Op::input && !options.overwrites.empty();
        const ValueId value = lowering.lower(needs_copy ? operation(Op::copy, {outputs[k]}) : outputs[k]);
        append(lowering.code, {Op::store, 1, {value}, k});
    }
    nodes_ = std::move(lowering.nodes);
    fuse(lowering.code, nodes_);
    code_ = without_dead_code(lowering.code);
    if (options.is_call) assign_stages(code_, options.is_call);
    code_ = scheduled(std::move(code_), nodes_, options.overwrites);
    analyse_liveness(code_);
}

bool LinearIr::starts_sincos(ValueId id) const {
    // The last instruction is a store, so there is a next one.
    return is_sine_or_cosine(code_[id].op) && is_sine_or_cosine(code_[id + 1].op) && code_[id].op != code_[id + 1].op &&
           code_[id].in[0] == code_[id + 1].in[0];
}

std::vector<double> LinearIr::evaluate(std::span<const double> leaves) const {
    std::vector<double> values(size()), outputs(output_count_);
    for (ValueId id = 0; id < size(); ++id) {
        const IrInstruction& instruction = code_[id];
        const auto [a, b, c, d] = instruction.in;
        if (instruction.is_leaf()) {
            const Real& node = node_of(instruction);
            values[id] = node.constant() ? node->value : leaves[static_cast<std::size_t>(node->slot)];
        } else if (instruction.op == Op::lookup) {
            values[id] = node_of(instruction)->data->at(static_cast<std::size_t>(values[a]));
        } else if (instruction.op == Op::store) {
            outputs[instruction.index] = values[a];
        } else {
            values[id] = table_row(instruction.op).value({values[a], values[b], values[c], values[d]});
        }
    }
    return outputs;
}

}  // namespace orrery
