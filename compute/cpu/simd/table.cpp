#include "compute/cpu/simd/lanes.hpp"

#define ORRERY_QUOTE(text) #text
#define ORRERY_NAME_OF(macro) ORRERY_QUOTE(macro)

namespace orrery::cpu::ORRERY_ISA {
namespace {

template <class T>
SimdKernels table_for() {
    SimdKernels table{.name = ORRERY_NAME_OF(ORRERY_ISA), .vector_bytes = vector_bytes, .lanes = lanes<T>};
    add_block_kernels<T>(table);
    add_line_kernels<T>(table);
    add_row_kernels<T>(table);
    add_random_kernels<T>(table);
    return table;
}

}  // namespace

const SimdKernels& kernels(Precision precision) {
    static const SimdKernels single = table_for<float>(), twice = table_for<double>();
    return precision == Precision::float32 ? single : twice;
}

}  // namespace orrery::cpu::ORRERY_ISA
