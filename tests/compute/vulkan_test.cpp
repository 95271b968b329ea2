#include <cstring>

#include "compute/choice.hpp"
#include "compute/visibility.hpp"
#include "compute/vulkan/glsl.hpp"
#include "compute/vulkan/submission_budget.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

std::vector<int> indices_of(const std::vector<DeviceInfo>& devices) {
    std::vector<int> indices;
    for (const DeviceInfo& device : devices) indices.push_back(device.present ? device.index : -1);
    return indices;
}

TEST(Visibility, NvidiaCardsAreThoseThatCudaLists) {
    const std::vector<DeviceInfo> all{{.index = 0, .uuid = "aa", .vendor = nvidia_vendor},
                                      {.index = 1, .uuid = "bb", .vendor = nvidia_vendor},
                                      {.index = 2, .vendor = nvidia_vendor},
                                      {.index = 3, .uuid = "cc", .vendor = amd_vendor}};
    const Variable visible("CUDA_VISIBLE_DEVICES", "1");
    EXPECT_THAT(indices_of(without_hidden_cards(all, [&] { return std::vector{all[1]}; })), ElementsAre(1, 3));
    EXPECT_THAT(indices_of(without_hidden_cards(all, [] { return std::vector<DeviceInfo>{{.present = false}}; })),
                ElementsAre(3));
}

TEST(Visibility, AmdCardsAreFoundInTheOrderOfRocm) {
    const Folder nodes;
    for (const auto& [node, properties] : {std::pair{"0", "cpu_cores_count 8\nsimd_count 0\n"},
                                           {"1", "simd_count 240\nlocation_id 49920\ndomain 0\nunique_id 255\n"},
                                           {"2", ""},  // The job may not read this one.
                                           {"3", "simd_count 240\nlocation_id 768\ndomain 1\nunique_id 4096\n"}}) {
        fs::create_directory(nodes / node);
        nodes.write(std::string(node) + "/properties", properties);
    }
    const std::vector<DeviceInfo> all{{.index = 0, .vendor = amd_vendor, .pci_address = "0001:03:00.0"},
                                      {.index = 1, .vendor = amd_vendor, .pci_address = "0000:c3:00.0"},
                                      {.index = 2, .vendor = amd_vendor}};
    const auto visible_with = [&](const char* value) {
        const Variable visible("ROCR_VISIBLE_DEVICES", value);
        return indices_of(without_hidden_cards(all, {}, nodes / ""));
    };
    EXPECT_THAT(visible_with("0"), ElementsAre(1));
    EXPECT_THAT(visible_with("1, 0"), ElementsAre(0, 1));
    EXPECT_THAT(visible_with("GPU-0000000000001000"), ElementsAre(0));
    EXPECT_THAT(visible_with(""), ElementsAre(-1));
}

TEST(SubmissionBudget, BoundsBothTheWorkAndTheLongestThread) {
    vulkan::SubmissionBudget budget({.integrated = true, .memory_bytes = std::size_t{32} << 30U},
                                    {.loop_iterations = 200'000});
    EXPECT_EQ(budget.take(1'000'000, 100, 1000), 10'000);
    EXPECT_EQ(budget.take(1, 100, 1), 0);
    budget.reset();
    for (int launch = 0; launch < 4; ++launch) EXPECT_EQ(budget.take(1, 32, 50'000), 1);
    EXPECT_EQ(budget.take(1, 32, 50'000), 0);
    budget.reset();
    EXPECT_EQ(budget.take(5, 1024, 100'000'000), 1);
}

TEST(Glsl, AsksForTheExecutionModesThatTheDeviceOffers) {
    const KernelSource source{.text = "\nKERNEL(Reals x) { x.at[0] = 1.0_r; }\n"};
    const vulkan::FloatSupport floats{.float64 = true, .preserves_special_values = {32, 64}, .rounds_to_nearest = {64}};
    const std::string binary = vulkan::to_spirv(vulkan::to_glsl(source, Signature(source.text), floats, 0), floats);
    std::vector<std::uint32_t> words(binary.size() / 4);
    std::memcpy(words.data(), binary.data(), binary.size());
    constexpr std::uint32_t execution_mode = 4U << 16U | 16U;
    std::set<std::pair<std::uint32_t, std::uint32_t>> modes;
    for (std::size_t at = 5; at < words.size(); at += words[at] >> 16U) {
        if (words[at] == execution_mode) modes.emplace(words[at + 2], words[at + 3]);
    }
    EXPECT_THAT(modes, ElementsAre(std::pair(4461U, 32U), std::pair(4461U, 64U), std::pair(4462U, 64U)));
}

TEST(Glsl, CorrectsQuotientsAndRootsThatAreAFewUnitsOff) {
    const auto stream = open_device(choose_device({.backend = "vulkan"}).device).make_stream();
    for (const Precision precision : {Precision::float64, Precision::float32}) {
        KernelSource source{.precision = precision};
        // Lavapipe's fma is not fused, so there the products must be exact. Its own division needs no correction.
        source.define("POWERS_OF_TWO", stream->device().info().software ? 1 : 0).text += R"(
KERNEL(Uints wrong) {
    real b = real(POWERS_OF_TWO != 0u ? 1u << (GLOBAL_INDEX / 5u % 12u) : GLOBAL_INDEX / 5u + 1u);
    real off = 1.0_r + (real(GLOBAL_INDEX % 5u) - 2.0_r) * FLOAT64_OR(2.3e-16_r, 1.2e-7_r);
    bool is_right = corrected_quotient(b, b, off) == 1.0_r && corrected_quotient(-4.0_r * b, b, -4.0_r * off) == -4.0_r &&
                    corrected_root(b * b, b * off) == b &&
                    isinf(corrected_quotient(b, 0.0_r, INFINITE)) && corrected_root(0.0_r, 0.0_r) == 0.0_r;
    wrong.at[GLOBAL_INDEX] = is_right ? 0u : 1u;
}
)";
        std::vector<std::uint32_t> wrong(8 * source.workgroup);
        const Buffer buffer = stream->allocate(4 * wrong.size());
        stream->launch(stream->device().kernel(source), 8, {{"wrong", buffer}});
        stream->download(buffer, 0, std::as_writable_bytes(std::span(wrong)));
        EXPECT_EQ(std::ranges::count(wrong, 1U), 0) << name_of(precision);
    }
}

}  // namespace
}  // namespace orrery::test
