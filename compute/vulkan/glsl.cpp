#include "compute/vulkan/glsl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <charconv>
#include <tuple>

#include "compute/base/embedded.hpp"
#include "compute/base/error.hpp"

namespace orrery::vulkan {
namespace {

constexpr unsigned header_words = 5, op_execution_mode = 16, op_capability = 17, op_decorate = 71;

/// Without these a driver may assume that no value is NaN or infinite, and may round towards zero. GLSL has no syntax
/// for them, and glslang's SPIR-V intrinsics keep only one width of each.
void add_execution_modes(std::vector<unsigned>& spirv, const FloatSupport& floats) {
    constexpr unsigned preserve_capability = 4466, preserve_mode = 4461, nearest_capability = 4467, nearest_mode = 4462;
    for (const auto& [needed, mode, widths] :
         {std::tuple{preserve_capability, preserve_mode, floats.preserves_special_values},
          {nearest_capability, nearest_mode, floats.rounds_to_nearest}}) {
        if (widths.empty()) continue;
        spirv.insert(spirv.begin() + header_words, {2U << 16U | op_capability, needed});
        // Beside the mode that gives the workgroup's size, for the same entry point.
        auto at = spirv.begin() + header_words;
        while ((*at & 0xFFFFU) != op_execution_mode) at += *at >> 16U;
        for (const unsigned width : widths) at = spirv.insert(at, {4U << 16U | op_execution_mode, at[1], mode, width});
    }
}

/// `middle` goes between the number types and the elementary functions.
std::string with_numbers(const KernelSource& source, const FloatSupport& floats, std::size_t subgroup,
                         std::string_view middle, std::string_view rest) {
    return with_literal_suffix(
        fmt::format("#version 460\n{}#define DIVIDES_EXACTLY {:d}\n#define GROUPS_PER_ROW {}u\n{}{}{}{}{}",
                    dialect_definitions(source, floats.float64, subgroup), floats.divides_exactly, groups_per_row,
                    embedded_text("vulkan_shaders/numbers.glsl"), middle,
                    embedded_text("vulkan_shaders/reduce_angle.glsl"), embedded_text("vulkan_shaders/elementary.glsl"),
                    rest),
        source.precision == Precision::float64 ? "lf" : "");
}

std::string around_user_source(const KernelSource& source, const Signature& signature, const FloatSupport& floats) {
    const UserSource& user = source.user;
    std::string text = with_numbers(source, floats, 0, "", embedded_text("vulkan_shaders/user_prelude.glsl"));
    for (const auto& [name, value] : user.constants) text += fmt::format("const uint {} = {}u;\n", name, value);
    for (std::size_t k = 0; k < user.arrays.size(); ++k)
        text += fmt::format("layout(binding = {0}, std430) restrict buffer OrreryArray{0} {{ real {1}[]; }};\n", k,
                            user.arrays[k]);
    text += fmt::format("layout(binding = {}, std430) readonly buffer OrreryParameters {{ real {}; }};\n",
                        user.arrays.size(),
                        user.parameters.empty() ? "orrery_none" : fmt::format("{}", fmt::join(user.parameters, ", ")));
    return text + fmt::format(
                      "layout(push_constant) uniform OrreryLaunch {{ layout(offset = {}) uint step_number; }};\n"
                      "#line 1 1\n{}\n",
                      signature.parameters.back().offset, user.text);
}

/// glslang writes `ERROR: 1:3: …` for the text that follows `#line 1 1`.
[[noreturn]] void refuse(std::string_view log) {
    constexpr std::string_view start = "ERROR: 1:";
    int line = 0;
    if (const std::size_t at = log.find(start); at != std::string_view::npos)
        std::from_chars(log.data() + at + start.size(), log.data() + log.size(), line);
    throw CompilerError(std::string(log), line);
}

}  // namespace

std::string to_glsl(const KernelSource& source, const Signature& signature, const FloatSupport& floats,
                    std::size_t subgroup) {
    if (!source.user.text.empty()) return around_user_source(source, signature, floats);
    return with_numbers(source, floats, subgroup, embedded_text("vulkan_shaders/prelude.glsl"),
                        fmt::format("{}\nlayout(push_constant, std430) uniform Arguments {{ {} }} block;\n"
                                    "void main() {{ kernel_body({}); }}\n",
                                    source.text, signature.members(), signature.arguments("block")));
}

void require_only_given_buffers(std::span<const std::uint32_t> spirv, std::size_t buffers) {
    constexpr std::uint32_t binding = 33, addresses = 5347;
    std::size_t bindings = 0;
    for (std::size_t at = header_words; at < spirv.size(); at += spirv[at] >> 16U) {
        const std::uint32_t operation = spirv[at] & 0xFFFFU;
        if (operation == op_decorate && spirv[at + 2] == binding) ++bindings;
        if (bindings > buffers || (operation == op_capability && spirv[at + 1] == addresses))
            throw CompilerError("it declares buffers of its own, and may use only the project's arrays", 0);
    }
}

std::string to_spirv(const std::string& glsl, const FloatSupport& floats) {
    static const bool started = glslang::InitializeProcess();
    constexpr auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    const char* text = glsl.c_str();
    glslang::TShader shader(EShLangCompute);
    shader.setStrings(&text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
    if (!started || !shader.parse(GetDefaultResources(), 460, false, rules)) refuse(shader.getInfoLog());
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules)) refuse(program.getInfoLog());
    std::vector<unsigned> words;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
    add_execution_modes(words, floats);
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(unsigned)};
}

std::string glslang_version() {
    const glslang::Version version = glslang::GetVersion();
    return fmt::format("glslang {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace orrery::vulkan
