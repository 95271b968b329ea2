#include "compute/cpu/executor/executable.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "compute/base/error.hpp"
#include "compute/cpu/executor/jit.hpp"
#include "compute/ir/register_allocator.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {
namespace {

/// The memory of each value and each store, by `ValueId`.
struct Placement {
    std::vector<MemoryOperand> homes;
    std::size_t rows = 0;
};

bool jit_is_allowed() {
    const std::string setting = environment("ORRERY_JIT");
    if (setting.empty() || setting == "0" || setting == "1") return setting != "0";
    throw InputError("`" + setting + "` is neither 0 nor 1", "Use 0 to switch the JIT off.", {.key = "ORRERY_JIT"});
}

/// Places the leaves and the stores, and appends the constants.
Placement place_externals(const LinearIr& ir, const Executable::Layout& layout, std::size_t vector_bytes,
                          std::vector<double>& constants) {
    std::vector<MemoryOperand> homes(ir.size());
    for (ValueId id = 0; id < ir.size(); ++id) {
        const IrInstruction& instruction = ir[id];
        if (instruction.op == Op::constant) {
            homes[id] = {MemoryOperand::constants, constants.size() * vector_bytes};
            constants.push_back(ir.node_of(instruction)->value);
        } else if (instruction.is_leaf()) {
            homes[id] = layout.leaf(ir.node_of(instruction));
        } else if (instruction.op == Op::store) {
            homes[id] = layout.outputs[instruction.index];
            // A value that is stored at once is computed in place, and its store has nothing to do.
            if (instruction.in[0] == id - 1 && !ir[id - 1].is_leaf()) homes[id - 1] = homes[id];
        }
    }
    return {homes};
}

/// Gives a row to each value that passes from one loop to another. Under the JIT a stage is a loop; in the interpreter
/// every instruction is.
Placement with_rows(Placement placement, const LinearIr& ir, std::size_t row_bytes, bool for_jit) {
    std::vector<bool> needs_row(ir.size());
    for (const IrInstruction& instruction : ir) {
        for (const ValueId operand : instruction.operands()) {
            if (!for_jit || ir[operand].stage != instruction.stage) needs_row[operand] = true;
        }
    }
    RegisterAllocator rows(ir);
    for (ValueId id = 0; id < ir.size(); ++id) {
        rows.retire(id);
        if (needs_row[id] && placement.homes[id].base == MemoryOperand::nowhere)
            placement.homes[id] = {MemoryOperand::rows, rows.assign(id, ir[id].first_use).number * row_bytes};
    }
    placement.rows = rows.count();
    return placement;
}

bool does_work(const LinearIr& ir, const Placement& placement, ValueId id) {
    return !ir[id].is_leaf() && (ir[id].op != Op::store || placement.homes[id] != placement.homes[ir[id].in[0]]);
}

/// The stages between calls, each from its first instruction that does any work.
std::vector<IrRange> arithmetic_stages(const LinearIr& ir, const Placement& placement) {
    std::vector<IrRange> ranges;
    for (ValueId id = 0; id < ir.size(); ++id) {
        if (!ranges.empty() && ir[ranges.back().begin].stage == ir[id].stage) {
            ranges.back().end = id + 1;
        } else if (ir[id].stage % 2 == 0 && does_work(ir, placement, id)) {
            ranges.push_back({id, id + 1});
        }
    }
    return ranges;
}

/// The interpreter's loop for one instruction, or for a sine and a cosine together.
BlockCall interpreted(const LinearIr& ir, const Placement& placement, ValueId id, const SimdKernels& simd) {
    const IrInstruction& instruction = ir[id];
    BlockCall call{.run = simd.block_kernel(instruction.op), .out = {placement.homes[id]}};
    for (std::size_t k = 0; k < instruction.arity; ++k) call.in[k] = placement.homes[instruction.in[k]];
    if (instruction.op == Op::lookup) call.data = ir.node_of(instruction)->data->data();
    if (is_sine_or_cosine(instruction.op)) {
        const MemoryOperand discarded{MemoryOperand::spills, 0};
        call.out[1] = ir.starts_sincos(id) ? placement.homes[id + 1] : discarded;
        if (instruction.op == Op::sin) std::swap(call.out[0], call.out[1]);
    }
    return call;
}

}  // namespace

Executable::Executable(std::span<const Real> outputs, const Layout& layout, Precision precision, bool wants_jit) {
    const SimdKernels& simd = simd_kernels(precision);
    const InstructionSet set = instruction_set();
    const LinearIr ir(outputs, {layout.overwrites, [set](Op op) { return jit_calls_out(op, set); }});
    vector_bytes_ = simd.vector_bytes;
    for (const IrInstruction& instruction : ir) {
        if (instruction.op == Op::lookup) looked_up_.push_back(ir.node_of(instruction)->data);
        if (!instruction.is_leaf()) cost_ += instruction.stage % 2 == 0 ? 1 : 30;
    }

    std::vector constants{-0.0};
    const Placement externals = place_externals(ir, layout, vector_bytes_, constants);
    constants_ = RealVectors(constants.size() * simd.lanes, precision);
    for (std::size_t k = 0; k < constants.size() * simd.lanes; ++k) constants_.set(k, constants[k / simd.lanes]);

    // One vector more than a block, so that rows do not compete for the same sets of the cache.
    const std::size_t row_bytes = (layout.most_vectors + 1) * vector_bytes_;
    Placement placement;
    std::vector<IrRange> ranges;
    std::optional<MachineCode> code;
    if (jit_is_allowed() && wants_jit) {
        placement = with_rows(externals, ir, row_bytes, true);
        ranges = arithmetic_stages(ir, placement);
        code = jit_compile(ir, ranges, placement.homes, precision);
    }
    if (code) machine_code_ = code->memory;
    if (!code) placement = with_rows(externals, ir, row_bytes, false);
    spill_bytes_ = std::max<std::size_t>(code ? code->spill_slots : 0, 1) * vector_bytes_;
    row_bytes_ = placement.rows * row_bytes;

    std::size_t range = 0;
    for (ValueId id = 0; id < ir.size(); ++id) {
        if (code && range < ranges.size() && id == ranges[range].begin) {
            calls_.push_back({.run = code->loops[range]});
            id = ranges[range++].end - 1;
        } else if (does_work(ir, placement, id)) {
            calls_.push_back(interpreted(ir, placement, id, simd));
            if (ir.starts_sincos(id)) ++id;
        }
    }
    alignment_ = code && calls_.size() == ranges.size() && set != InstructionSet::baseline ? 1 : vector_bytes_;
}

void Executable::bind(std::span<BasePointer> bases, std::byte* scratch) const {
    bases[MemoryOperand::constants] = {constants_.at(), 0};
    bases[MemoryOperand::spills] = {scratch, 0};
    bases[MemoryOperand::rows] = {scratch + spill_bytes_, vector_bytes_};
}

}  // namespace orrery::cpu
