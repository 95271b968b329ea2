#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compute/base/precision.hpp"
#include "compute/cpu/executor/block_call.hpp"
#include "compute/cpu/vectors.hpp"
#include "compute/formula/graph.hpp"

namespace orrery::cpu {

/// Graphs made ready to run over a block of SIMD vectors, by any number of threads at once.
///
/// The interpreter runs one loop over the block for each instruction of the IR. The JIT merges each stretch of
/// arithmetic into one loop, and leaves only elementary functions to the interpreter. Both give the same bits.
class Executable {
public:
    /// Where the caller keeps the data, in bases from `MemoryOperand::first_free_base` on.
    struct Layout {
        std::size_t most_vectors;                        ///< In a block.
        std::function<MemoryOperand(const Real&)> leaf;  ///< Called once for each leaf but the constants.
        std::vector<MemoryOperand> outputs;
        std::vector<int> overwrites;  ///< See `IrOptions`.
    };

    Executable() = default;

    /// It interprets unless `wants_jit`; and also if `ORRERY_JIT` is 0, or if the JIT cannot run on this system.
    Executable(std::span<const Real> outputs, const Layout& layout, Precision precision, bool wants_jit = true);

    /// What each thread needs. It must be aligned for SIMD.
    [[nodiscard]] std::size_t scratch_bytes() const { return spill_bytes_ + row_bytes_; }

    /// Sets the executor's own bases.
    void bind(std::span<BasePointer> bases, std::byte* scratch) const;

    void run(std::span<const BasePointer> bases, std::size_t vectors) const {
        for (const BlockCall& call : calls_) call.run(call, bases.data(), vectors);
    }

    [[nodiscard]] bool is_jit_compiled() const { return machine_code_ != nullptr; }

    /// What the addresses of leaves and outputs must be multiples of. Only the JIT's AVX loops take any address.
    [[nodiscard]] std::size_t alignment() const { return alignment_; }

    /// In arithmetic instructions for each lane, roughly.
    [[nodiscard]] std::size_t cost() const { return cost_; }

private:
    std::size_t vector_bytes_ = 0, spill_bytes_ = 0, row_bytes_ = 0, cost_ = 0, alignment_ = 0;
    RealVectors constants_;
    std::vector<Samples> looked_up_;
    std::shared_ptr<void> machine_code_;
    std::vector<BlockCall> calls_;
};

}  // namespace orrery::cpu
