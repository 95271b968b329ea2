#include "compute/cpu/elementwise.hpp"

#include <algorithm>

#include "compute/cpu/block_program.hpp"

namespace orrery::cpu {

std::vector<std::vector<double>> evaluate_elementwise(std::span<const Real> outputs,
                                                      const std::vector<std::vector<double>>& inputs, std::size_t count,
                                                      Precision precision) {
    const BlockProgram program(outputs, on_space, precision, count);
    BlockProgram::Frame frame(program);
    const std::size_t lanes = simd_kernels(precision).lanes, block = lanes * block_vectors;
    std::vector<std::vector<double>> values(outputs.size());
    for (auto& output : values) output.reserve(count);
    for (std::size_t first = 0; first < count; first += block) {
        const std::size_t part = std::min(block, count - first);
        for (std::size_t k = 0; k < program.leaves().size(); ++k) {
            const Real& leaf = program.leaves()[k].node;
            with_real_type(precision, [&]<class T>(T) {
                std::copy_n(&inputs[static_cast<std::size_t>(leaf->slot)][first], part,
                            reinterpret_cast<T*>(frame.leaf(k)));
            });
        }
        frame.run(divide_up(part, lanes));
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            with_real_type(precision, [&]<class T>(T) {
                const auto* computed = reinterpret_cast<const T*>(frame.output(k));
                values[k].insert(values[k].end(), computed, computed + part);
            });
        }
    }
    return values;
}

}  // namespace orrery::cpu
