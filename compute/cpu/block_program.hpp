#pragma once

#include <span>
#include <vector>

#include "compute/cpu/simd.hpp"
#include "compute/formula/graph.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

/// Vectors that one instruction works on: enough to hide its dispatch, few enough for the first-level cache.
constexpr std::size_t block_vectors = 64;

/// A graph as a list of SIMD loops over a block of points. Its operands are numbered: leaves, outputs, temporaries.
/// An output may share its memory with the input leaves of the same plane.
class BlockProgram {
public:
    struct Leaf {
        Real node;
        bool fixed;  ///< One vector serves all of a block.
    };

    /// Tables are fixed unless they depend on `varying`; constants, uniforms and per-trajectory numbers always are.
    BlockProgram(std::span<const Real> outputs, Dependence varying, Precision precision);

    [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
    [[nodiscard]] std::size_t output_count() const { return output_count_; }

    /// One thread's operands. At first each has a block of its own, with the constants filled in.
    class Frame {
    public:
        explicit Frame(const BlockProgram& program);

        std::byte*& leaf(std::size_t index) { return operands_[index]; }
        std::byte*& output(std::size_t index) { return operands_[program_->leaves_.size() + index]; }

        /// Sets every lane of a fixed leaf.
        void fill(std::size_t leaf, double value);

        void run(std::size_t vectors) const {
            for (const Instruction& step : program_->instructions_) step.run(step, operands_.data(), vectors);
        }

    private:
        const BlockProgram* program_;
        AlignedMemory memory_;
        std::vector<std::byte*> operands_;
    };

private:
    Precision precision_;
    const SimdKernels* simd_;
    std::vector<Leaf> leaves_;
    std::vector<Samples> looked_up_;
    std::vector<Instruction> instructions_;
    std::size_t output_count_, operand_count_ = 0;
};

}  // namespace orrery::cpu
