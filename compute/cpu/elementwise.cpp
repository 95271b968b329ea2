#include "compute/cpu/elementwise.hpp"

#include <algorithm>

namespace orrery::cpu {

template <class Take>
void Elementwise::run(const Columns& inputs, std::size_t count, BlockProgram::Frame& frame, Take take) const {
    const std::size_t lanes = simd_kernels(precision_).lanes, block = lanes * block_vectors;
    with_real_type(precision_, [&]<class T>(T) {
        for (std::size_t first = 0; first < count; first += block) {
            const std::size_t part = std::min(block, count - first);
            for (std::size_t k = 0; k < program_.leaves().size(); ++k)
                std::copy_n(&inputs[static_cast<std::size_t>(program_.leaves()[k].node->slot)][first], part,
                            reinterpret_cast<T*>(frame.leaf(k)));
            frame.run(divide_up(part, lanes));
            for (std::size_t k = 0; k < program_.output_count(); ++k)
                take(k, first, std::span(reinterpret_cast<const T*>(frame.output(k)), part));
        }
    });
}

Elementwise::Columns Elementwise::columns(const Columns& inputs, std::size_t count) const {
    Columns values(program_.output_count());
    for (auto& output : values) output.reserve(count);
    BlockProgram::Frame scratch = frame();
    run(inputs, count, scratch, [&](std::size_t output, std::size_t /*first*/, auto computed) {
        values[output].insert(values[output].end(), computed.begin(), computed.end());
    });
    return values;
}

std::vector<double> Elementwise::rows(const Columns& inputs, std::size_t count, BlockProgram::Frame& frame) const {
    const std::size_t width = program_.output_count();
    std::vector<double> values(count * width);
    run(inputs, count, frame, [&](std::size_t output, std::size_t first, auto computed) {
        for (std::size_t k = 0; k < computed.size(); ++k) values[(first + k) * width + output] = computed[k];
    });
    return values;
}

}  // namespace orrery::cpu
