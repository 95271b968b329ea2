#pragma once

#include <span>
#include <vector>

#include "compute/cpu/block_program.hpp"

namespace orrery::cpu {

/// Evaluates graphs at many places, with SIMD on the calling thread. The leaf `Op::input` of slot k reads `inputs[k]`.
class Elementwise {
public:
    using Columns = std::vector<std::vector<double>>;

    /// `places` is about how many it will see in all.
    Elementwise(std::span<const Real> outputs, std::size_t places, Precision precision = Precision::float64)
        : precision_(precision), program_(outputs, on_space, precision, places) {}

    /// A column for each output.
    [[nodiscard]] Columns columns(const Columns& inputs, std::size_t count) const;

    /// A row of the outputs for each place. `frame` is scratch memory.
    [[nodiscard]] std::vector<double> rows(const Columns& inputs, std::size_t count, BlockProgram::Frame& frame) const;

    [[nodiscard]] BlockProgram::Frame frame() const { return BlockProgram::Frame(program_); }

private:
    /// Calls `take(output, first, values)` for each block.
    template <class Take>
    void run(const Columns& inputs, std::size_t count, BlockProgram::Frame& frame, Take take) const;

    Precision precision_;
    BlockProgram program_;
};

inline Elementwise::Columns evaluate_elementwise(std::span<const Real> outputs, const Elementwise::Columns& inputs,
                                                 std::size_t count, Precision precision = Precision::float64) {
    return Elementwise(outputs, count, precision).columns(inputs, count);
}

}  // namespace orrery::cpu
