#include "models/pulse/cpu/step_kernels.hpp"

#include <array>

namespace orrery::pulse {

namespace baseline {
const StepKernels& kernels(Precision precision);
}
namespace avx2 {
const StepKernels& kernels(Precision precision);
}
namespace avx512 {
const StepKernels& kernels(Precision precision);
}

const StepKernels& step_kernels(Precision precision) {
    constexpr std::array tables{baseline::kernels, avx2::kernels, avx512::kernels};
    return tables[static_cast<std::size_t>(cpu::instruction_set())](precision);
}

}  // namespace orrery::pulse
