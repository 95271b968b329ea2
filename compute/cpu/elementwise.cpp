#include "compute/cpu/elementwise.hpp"

#include <algorithm>

#include "compute/cpu/block_program.hpp"

namespace orrery::cpu {

std::vector<std::vector<double>> evaluate_elementwise(std::span<const Real> outputs,
                                                      const std::vector<std::vector<double>>& inputs,
                                                      std::size_t count) {
    const BlockProgram program(outputs, on_space, Precision::float64);
    BlockProgram::Frame frame(program);
    const std::size_t lanes = simd_kernels(Precision::float64).lanes, block = lanes * block_vectors;
    std::vector<std::vector<double>> values(outputs.size());
    for (auto& output : values) output.reserve(count);
    for (std::size_t first = 0; first < count; first += block) {
        const std::size_t part = std::min(block, count - first);
        for (std::size_t k = 0; k < program.leaves().size(); ++k) {
            const Real& leaf = program.leaves()[k].node;
            if (leaf.constant()) continue;
            std::copy_n(&inputs[static_cast<std::size_t>(leaf->slot)][first], part,
                        reinterpret_cast<double*>(frame.leaf(k)));
        }
        frame.run(divide_up(part, lanes));
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            const auto* computed = reinterpret_cast<const double*>(frame.output(k));
            values[k].insert(values[k].end(), computed, computed + part);
        }
    }
    return values;
}

}  // namespace orrery::cpu
