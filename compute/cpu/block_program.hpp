#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/cpu/executor/executable.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/formula/graph.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

/// Vectors in a block: enough to hide the cost of calling a loop, few enough for the first-level cache.
constexpr std::size_t block_vectors = 64;

/// Graphs over blocks of points, with a pointer for each leaf and each output. An output may share its memory with any
/// `Op::input` leaf.
class BlockProgram {
public:
    struct Leaf {
        Real node;
        bool fixed;  ///< One vector serves all of a block.
    };

    /// Tables are fixed unless they depend on `varying`; uniforms and per-trajectory numbers always are. A program that
    /// will see only a few `points` in all is not worth the JIT's time.
    BlockProgram(std::span<const Real> outputs, Dependence varying, Precision precision, std::size_t points = SIZE_MAX);

    /// All but the constants. The imaginary part of a noise draw follows its real part.
    [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
    [[nodiscard]] std::size_t output_count() const { return output_count_; }
    [[nodiscard]] std::size_t alignment() const { return executable_.alignment(); }

    /// One thread's pointers and scratch memory. At first each leaf and each output has a block of its own.
    class Frame {
    public:
        explicit Frame(const BlockProgram& program);

        std::byte*& output(std::size_t index) { return bases_[MemoryOperand::first_free_base + index].start; }
        std::byte*& leaf(std::size_t index) { return output(program_->output_count_ + index); }

        /// Sets every lane of a fixed leaf.
        void fill(std::size_t leaf, double value);

        void run(std::size_t vectors) const { program_->executable_.run(bases_, vectors); }

    private:
        const BlockProgram* program_;
        AlignedMemory memory_;
        std::vector<BasePointer> bases_;
    };

private:
    Precision precision_;
    const SimdKernels* simd_;
    std::size_t output_count_;
    std::vector<Leaf> leaves_;
    Executable executable_;
};

}  // namespace orrery::cpu
