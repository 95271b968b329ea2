#include "compute/vulkan/glsl.hpp"

#include <fmt/format.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include "compute/base/embedded.hpp"
#include "compute/base/error.hpp"

namespace orrery::vulkan {

std::string to_glsl(const KernelSource& source, const Signature& signature, bool device_has_float64) {
    const std::string text = fmt::format(
        "#version 460\n{}{}{}{}\nlayout(push_constant, std430) uniform Arguments {{ {} }} block;\n"
        "void main() {{\n    if (GROUP_INDEX < block.group_count) kernel_body({});\n}}\n",
        dialect_definitions(source, device_has_float64), embedded_text("vulkan_shaders/prelude.glsl"),
        embedded_text("vulkan_shaders/elementary.glsl"), source.text, signature.members(),
        signature.arguments("block"));
    return with_literal_suffix(text, source.precision == Precision::float64 ? "lf" : "");
}

std::string to_spirv(const std::string& glsl) {
    static const bool started = glslang::InitializeProcess();
    constexpr auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    const char* text = glsl.c_str();
    glslang::TShader shader(EShLangCompute);
    shader.setStrings(&text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
    if (!started || !shader.parse(GetDefaultResources(), 460, false, rules)) {
        throw DeviceError(fmt::format("glslang refused a kernel:\n{}", shader.getInfoLog()));
    }
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules))
        throw DeviceError(fmt::format("glslang could not link a kernel:\n{}", program.getInfoLog()));
    std::vector<unsigned> words;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(unsigned)};
}

std::string glslang_version() {
    const glslang::Version version = glslang::GetVersion();
    return fmt::format("glslang {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace orrery::vulkan
