#include "compute/cuda/cuda_text.hpp"

#include <fmt/format.h>

#include "compute/base/embedded.hpp"

namespace orrery::cuda {
namespace {

// Without a minimum number of blocks in `__launch_bounds__`, the compiler spills registers to raise occupancy.
std::string with_entry(const KernelSource& source, const std::string& text, const Signature& signature,
                       const std::string& call) {
    return fmt::format(
        "{}\nstruct Arguments {{ {} }};\n#define ORRERY_ENTRY {}\n"
        "extern \"C\" __global__ void __launch_bounds__(WORKGROUP, {}) ORRERY_ENTRY(Arguments block) {{ {}; }}\n",
        text, signature.members(), entry_name(source), source.resident_groups, call);
}

std::string around_user_source(const KernelSource& source, const Signature& signature) {
    const UserSource& user = source.user;
    std::string constants, declared, passed;
    for (const auto& [name, value] : user.constants)
        constants += fmt::format("constexpr uint {} = {}u;\n", name, value);
    for (std::size_t k = 0; k < user.arrays.size(); ++k) {
        declared += fmt::format("real* __restrict__ {}, ", user.arrays[k]);
        passed += fmt::format("block.{}, ", signature.parameters[k].name);
    }
    for (std::size_t k = 0; k < user.parameters.size(); ++k) {
        declared += fmt::format("const real {}, ", user.parameters[k]);
        passed += fmt::format("block.parameters[{}], ", k);
    }
    const std::string text = fmt::format(
        "#define WORKGROUP {}u\n#define THREAD (blockIdx.x * WORKGROUP + threadIdx.x)\n"
        "typedef unsigned int uint;\ntypedef {} real;\ntypedef real* Reals;\n{}"
        "#define ARGUMENTS {}const uint step_number\n#line 1 \"source\"\n{}\n\n#line 1 \"orrery\"",
        source.workgroup, source.precision == Precision::float64 ? "double" : "float", constants, declared, user.text);
    return with_entry(source, text, signature, "update(" + passed + "block.step_number)");
}

}  // namespace

std::string to_cuda(const KernelSource& source, const Signature& signature) {
    if (!source.user.text.empty()) return around_user_source(source, signature);
    return with_entry(source,
                      dialect_definitions(source, true, warp_size) + std::string(embedded_text("cuda/prelude.cuh")) +
                          with_literal_suffix(source.text, source.precision == Precision::float64 ? "" : "f"),
                      signature, "kernel_body(" + signature.arguments("block") + ")");
}

}  // namespace orrery::cuda
