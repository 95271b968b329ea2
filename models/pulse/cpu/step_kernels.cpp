#include "models/pulse/cpu/step_kernels.hpp"

#include <array>

#include "models/pulse/cpu/term_kernels.hpp"

namespace orrery::pulse {

namespace baseline {
const StepKernels& kernels(Precision precision);
const TermKernels& terms(Precision precision);
}  // namespace baseline
namespace avx2 {
const StepKernels& kernels(Precision precision);
const TermKernels& terms(Precision precision);
}  // namespace avx2
namespace avx512 {
const StepKernels& kernels(Precision precision);
const TermKernels& terms(Precision precision);
}  // namespace avx512

const StepKernels& step_kernels(Precision precision) {
    constexpr std::array tables{baseline::kernels, avx2::kernels, avx512::kernels};
    return tables[static_cast<std::size_t>(cpu::instruction_set())](precision);
}

const TermKernels& term_kernels(Precision precision) {
    constexpr std::array tables{baseline::terms, avx2::terms, avx512::terms};
    return tables[static_cast<std::size_t>(cpu::instruction_set())](precision);
}

}  // namespace orrery::pulse
