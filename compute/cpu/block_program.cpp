#include "compute/cpu/block_program.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "compute/grid/leaves.hpp"

namespace orrery::cpu {
namespace {

using Id = std::uint64_t;

/// An instruction whose operands are still values of the graph.
struct Step {
    Op op;
    Fusion fusion = Fusion::none;
    std::vector<Real> in;
    std::vector<Id> out;
    Samples data;
};

bool is_leaf(const Real& node) {
    return node->arguments.empty();
}

/// The graph's operations in order, with products folded into sums and twin operations joined.
std::vector<Step> fused_steps(const std::vector<Real>& order, std::span<const Real> outputs) {
    std::unordered_map<Id, int> uses;
    for (const Real& output : outputs) uses[output->id] += 2;
    for (const Real& node : order) {
        for (const Real& argument : node->arguments) ++uses[argument->id];
    }
    const auto foldable = [&](const Real& node) { return node->op == Op::multiply && uses[node->id] == 1; };

    std::vector<Step> steps;
    std::unordered_set<Id> covered;
    for (const Real& node : order) {
        if (is_leaf(node) || covered.contains(node->id)) continue;
        const auto& in = node->arguments;
        Step step{.op = node->op, .in = in, .out = {node->id}, .data = node->data};
        const auto join = [&](Fusion fusion, Op first, Op second) {
            step.fusion = fusion;
            step.out = {operation(first, in)->id, operation(second, in)->id};
            covered.insert(step.out.begin(), step.out.end());
        };
        const auto fold = [&](Fusion fusion, const Real& product, const Real& other) {
            step.fusion = fusion;
            step.in = {product->arguments[0], product->arguments[1], other};
            covered.insert(product->id);
        };
        const bool adds = node->op == Op::add;
        if (node->op == Op::sin || node->op == Op::cos) {
            join(Fusion::sincos, Op::cos, Op::sin);
        } else if (node->op == Op::product_re || node->op == Op::product_im) {
            join(Fusion::product, Op::product_re, Op::product_im);
        } else if ((adds || node->op == Op::subtract) && foldable(in[0])) {
            fold(adds ? Fusion::multiply_add : Fusion::multiply_subtract, in[0], in[1]);
        } else if ((adds || node->op == Op::subtract) && foldable(in[1])) {
            fold(adds ? Fusion::multiply_add : Fusion::subtract_product, in[1], in[0]);
        }
        steps.push_back(std::move(step));
    }
    std::erase_if(steps, [&](const Step& step) { return step.op == Op::multiply && covered.contains(step.out[0]); });
    return steps;
}

/// Hands out operand numbers, using again those whose value is dead.
class Temporaries {
public:
    explicit Temporaries(std::size_t first) : end_(static_cast<std::uint32_t>(first)), first_(end_) {}

    std::uint32_t take() {
        if (free_.empty()) return end_++;
        const std::uint32_t operand = free_.back();
        free_.pop_back();
        return operand;
    }

    void give_back(std::uint32_t operand) {
        if (operand >= first_ && std::ranges::find(free_, operand) == free_.end()) free_.push_back(operand);
    }

    [[nodiscard]] std::uint32_t end() const { return end_; }

private:
    std::uint32_t end_, first_;
    std::vector<std::uint32_t> free_;
};

/// Leaves in the order of first use, but both parts of a noise draw side by side, since they are made together.
std::vector<BlockProgram::Leaf> leaves_of(const std::vector<Real>& order, Dependence varying) {
    std::vector<BlockProgram::Leaf> leaves;
    std::unordered_set<int> drawn;
    for (const Real& node : order) {
        if (node->op == Op::noise) {
            if (!drawn.insert(node->slot / 2).second) continue;
            const Complex draw = noise(node->slot / 2);
            leaves.insert(leaves.end(), {{draw.re, false}, {draw.im, false}});
        } else if (is_leaf(node)) {
            leaves.push_back({node, node->op != Op::input && (node->dependence & varying) == 0});
        }
    }
    return leaves;
}

}  // namespace

BlockProgram::BlockProgram(std::span<const Real> outputs, Dependence varying, Precision precision)
    : precision_(precision), simd_(&simd_kernels(precision)), output_count_(outputs.size()) {
    std::vector<Real> results;
    for (const Real& output : outputs) results.push_back(is_leaf(output) ? operation(Op::copy, {output}) : output);
    const auto order = in_order(results);
    const auto steps = fused_steps(order, results);
    leaves_ = leaves_of(order, varying);

    std::unordered_map<Id, std::uint32_t> operand_of;
    for (std::uint32_t index = 0; index < leaves_.size(); ++index) operand_of[leaves_[index].node->id] = index;
    std::unordered_map<Id, std::size_t> last_use;
    std::map<std::size_t, std::size_t> last_read_of_plane;
    for (std::size_t s = 0; s < steps.size(); ++s) {
        for (const Real& value : steps[s].in) {
            last_use[value->id] = s;
            if (value->op == Op::input) last_read_of_plane[plane_of(value)] = s;
        }
    }
    std::unordered_map<Id, std::size_t> output_of;
    for (std::size_t k = 0; k < results.size(); ++k) {
        output_of.emplace(results[k]->id, k);
        last_use[results[k]->id] = steps.size();
    }

    Temporaries temporaries(leaves_.size() + output_count_);
    const auto is_fixed = [&](std::uint32_t operand) { return operand < leaves_.size() && leaves_[operand].fixed; };
    const auto output_operand = [&](std::size_t k) { return static_cast<std::uint32_t>(leaves_.size() + k); };
    const auto emit_copy = [&](std::uint32_t to, std::uint32_t from) {
        instructions_.push_back({simd_->block_kernel(Op::copy, Fusion::none, is_fixed(from) ? 1 : 0), {from}, {to}});
    };

    for (std::size_t s = 0; s < steps.size(); ++s) {
        const Step& step = steps[s];
        Instruction instruction{.data = step.data ? step.data->data() : nullptr};
        looked_up_.push_back(step.data);
        unsigned fixed = 0;
        std::vector<std::uint32_t> dying;
        for (std::size_t k = 0; k < step.in.size(); ++k) {
            instruction.in[k] = operand_of.at(step.in[k]->id);
            fixed |= is_fixed(instruction.in[k]) ? 1U << k : 0;
            if (last_use[step.in[k]->id] == s) dying.push_back(instruction.in[k]);
        }
        // Where no kernel takes so many fixed operands, some are spread over a block first.
        for (unsigned k = 0; (instruction.run = simd_->block_kernel(step.op, step.fusion, fixed)) == nullptr; ++k) {
            if ((fixed & (1U << k)) == 0) continue;
            dying.push_back(temporaries.take());
            emit_copy(dying.back(), instruction.in[k]);
            instruction.in[k] = dying.back();
            fixed &= ~(1U << k);
        }
        for (const std::uint32_t operand : dying) temporaries.give_back(operand);
        for (std::size_t k = 0; k < step.out.size(); ++k) {
            const auto output = output_of.find(step.out[k]);
            const bool direct = output != output_of.end() && last_read_of_plane[output->second] <= s;
            operand_of[step.out[k]] = instruction.out[k] = direct ? output_operand(output->second) : temporaries.take();
        }
        for (const Id value : step.out) {
            if (!last_use.contains(value)) temporaries.give_back(operand_of[value]);
        }
        instructions_.push_back(instruction);
    }
    for (std::size_t k = 0; k < results.size(); ++k) {
        const std::uint32_t from = operand_of.at(results[k]->id);
        if (from != output_operand(k)) emit_copy(output_operand(k), from);
    }
    operand_count_ = temporaries.end();
}

BlockProgram::Frame::Frame(const BlockProgram& program) : program_(&program), operands_(program.operand_count_) {
    const auto& leaves = program.leaves_;
    const auto bytes_of = [&](std::size_t operand) {
        return program.simd_->vector_bytes * (operand < leaves.size() && leaves[operand].fixed ? 1 : block_vectors);
    };
    std::vector<std::size_t> offsets{0};
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
        offsets.push_back(round_up<std::size_t>(offsets.back() + bytes_of(operand), 64));
    }
    memory_ = AlignedMemory(offsets.back());
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
        operands_[operand] = memory_.data() + offsets[operand];
    }
    for (std::size_t index = 0; index < leaves.size(); ++index) {
        if (const auto value = leaves[index].node.constant()) fill(index, *value);
    }
}

void BlockProgram::Frame::fill(std::size_t leaf, double value) {
    with_real_type(program_->precision_, [&]<class T>(T) {
        std::fill_n(reinterpret_cast<T*>(operands_[leaf]), program_->simd_->lanes, static_cast<T>(value));
    });
}

}  // namespace orrery::cpu
