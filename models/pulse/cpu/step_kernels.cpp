#include "models/pulse/cpu/step_kernels.hpp"

#include "compute/cpu/dispatch.hpp"
#include "models/pulse/cpu/term_kernels.hpp"

namespace orrery::pulse {

ORRERY_IN_EACH_INSTRUCTION_SET(const StepKernels& kernels(Precision precision))
ORRERY_IN_EACH_INSTRUCTION_SET(const TermKernels& terms(Precision precision))

const StepKernels& step_kernels(Precision precision) {
    return ORRERY_CHOSEN(kernels)(precision);
}

const TermKernels& term_kernels(Precision precision) {
    return ORRERY_CHOSEN(terms)(precision);
}

}  // namespace orrery::pulse
