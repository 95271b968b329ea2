#include "compute/cpu/block_program.hpp"

#include <algorithm>
#include <map>

#include "compute/ir/linear_ir.hpp"

namespace orrery::cpu {

BlockProgram::BlockProgram(std::span<const Real> outputs, Dependence varying, Precision precision, std::size_t points)
    : precision_(precision), simd_(&simd_kernels(precision)), output_count_(outputs.size()) {
    constexpr std::size_t points_worth_compiling = 65'536;
    const auto base = [](std::size_t index) {
        return MemoryOperand{MemoryOperand::first_free_base + static_cast<std::uint32_t>(index)};
    };
    std::map<int, std::size_t> leaf_of_draw;
    const auto place_leaf = [&](const Real& node) {
        if (node->op != Op::noise) {
            leaves_.push_back({node, node->op != Op::input && (node->dependence & varying) == 0});
            return base(output_count_ + leaves_.size() - 1);
        }
        // The two parts of a draw are made together, even if only one is used.
        const int part = node->slot % 2, real_part = node->slot - part;
        const auto [draw, is_new] = leaf_of_draw.emplace(real_part, leaves_.size());
        for (int k = 0; is_new && k < 2; ++k) leaves_.push_back({orrery::leaf(Op::noise, real_part + k), false});
        return base(output_count_ + draw->second + static_cast<std::size_t>(part));
    };
    Executable::Layout layout{block_vectors, place_leaf, {}, std::vector(output_count_, IrOptions::any_input)};
    for (std::size_t k = 0; k < output_count_; ++k) layout.outputs.push_back(base(k));
    executable_ = Executable(outputs, layout, precision, points >= points_worth_compiling);
}

BlockProgram::Frame::Frame(const BlockProgram& program) : program_(&program), bases_(MemoryOperand::first_free_base) {
    const std::size_t vector_bytes = program.simd_->vector_bytes;
    bases_.insert(bases_.end(), program.output_count_, {nullptr, vector_bytes});
    for (const Leaf& each : program.leaves_) bases_.push_back({nullptr, each.fixed ? 0 : vector_bytes});

    const auto blocks = std::span(bases_).subspan(MemoryOperand::first_free_base);
    const auto bytes_of = [&](const BasePointer& block) { return block_vectors * block.stride + vector_bytes; };
    std::size_t bytes = program.executable_.scratch_bytes();
    for (const BasePointer& block : blocks) bytes += bytes_of(block);
    memory_ = AlignedMemory(bytes);
    std::byte* next = memory_.data();
    for (BasePointer& block : blocks) {
        block.start = next;
        next += bytes_of(block);
    }
    program.executable_.bind(bases_, next);
}

void BlockProgram::Frame::fill(std::size_t leaf, double value) {
    with_real_type(program_->precision_, [&]<class T>(T) {
        std::fill_n(reinterpret_cast<T*>(this->leaf(leaf)), program_->simd_->lanes, static_cast<T>(value));
    });
}

}  // namespace orrery::cpu
