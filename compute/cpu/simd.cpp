#include "compute/cpu/simd.hpp"

#include <pmmintrin.h>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/dispatch.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

ORRERY_IN_EACH_INSTRUCTION_SET(const SimdKernels& kernels(Precision precision))

InstructionSet instruction_set() {
    const std::string allowed = lower_case(environment("ORRERY_SIMD"));
    if (!allowed.empty() && allowed != "avx512" && allowed != "avx2" && allowed != "baseline") {
        throw InputError("`" + allowed + "` is not an instruction set", "Use avx512, avx2 or baseline.",
                         {.key = "ORRERY_SIMD"});
    }
    const bool use_avx2 = allowed != "baseline" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool use_avx512 =
        use_avx2 && allowed != "avx2" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (use_avx512) return InstructionSet::avx512;
    return use_avx2 ? InstructionSet::avx2 : InstructionSet::baseline;
}

const SimdKernels& simd_kernels(Precision precision) {
    return ORRERY_CHOSEN(kernels)(precision);
}

FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
    _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

FlushDenormals::~FlushDenormals() {
    _mm_setcsr(saved_);
}

}  // namespace orrery::cpu
