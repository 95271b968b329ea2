// What can be known of other GPUs without one. A process opens each driver once, so each test needs its own.

#include "app/devices/selftest.hpp"
#include "compute/choice.hpp"
#include "compute/cuda/cuda_text.hpp"
#include "compute/cuda/libraries.hpp"
#include "compute/system/machine.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// The stand-in as a small card, which fuses products and sums and runs blocks and threads in any order.
class OtherCards : public testing::Test {
protected:
    void SetUp() override {
        ORRERY_SKIP_ON_REAL_GPU();
        if (!opened_devices().empty()) GTEST_SKIP() << "an earlier test has opened the drivers";
    }

    /// Expects the self-test to pass, and returns its kernels.
    static std::vector<KernelSource> run_selftest() {
        const DeviceInfo card = choose_device({.backend = "cuda"}).device;
        selftest(card, [](const SelftestRow& row) {
            EXPECT_TRUE(row.passed()) << row.problem << " " << name_of(row.precision) << ": " << row.error
                                      << row.failure;
        });
        EXPECT_EQ(open_device(card).limits().shared_bytes, 48U << 10U);
        std::vector<KernelSource> sources;
        for (const auto& kernel : open_device(card).loaded_kernels()) sources.push_back(kernel->source);
        EXPECT_GT(sources.size(), 150);
        return sources;
    }

    Variable shared{"STAND_IN_SHARED", "49152"}, width{"STAND_IN_MULTIPROCESSORS", "1"},
        no_vendor{"ORRERY_CUDA_VENDOR", "0"};
};

TEST_F(OtherCards, TheSelftestPassesWithFusedProductsInAnyOrderOfThreads) {
    const Variable shuffled("STAND_IN_SHUFFLE", "7"), fused("STAND_IN_FMA", "1");
    run_selftest();
}

TEST_F(OtherCards, AmdsCompilerAcceptsEveryKernel) {
    const Variable family("RADV_FORCE_FAMILY", "navi21");
    const auto devices = devices_of("vulkan");
    const auto amd = std::ranges::find(devices, amd_vendor, &DeviceInfo::vendor);
    ASSERT_NE(amd, devices.end()) << "install mesa-vulkan-drivers";
    for (const KernelSource& source : run_selftest()) {
        if (source.user.text.empty()) {
            EXPECT_NO_THROW(open_device(*amd).kernel(source)) << source.name;
        }
    }
}

TEST_F(OtherCards, Nvrtc12CompilesEveryKernelForTheOldestAndTheNewestCard) {
    const std::string folder = environment("ORRERY_TEST_NVRTC12");
    if (folder.empty()) GTEST_SKIP() << "name the folder of libnvrtc.so.12 in ORRERY_TEST_NVRTC12, as .ci/run does";
    const auto sources = run_selftest();
    const Variable libraries("ORRERY_CUDA_LIB_DIR", folder);
    const cuda::Compiler compiler = cuda::find_compiler(12090, 52);
    ASSERT_EQ(compiler.problem, "");
    ASSERT_THAT(compiler.architectures, AllOf(Contains(52), Contains(120)));
    for (const KernelSource& source : sources) {
        for (const int architecture : {52, 120})
            EXPECT_NO_THROW((void)compiler.binary_of(cuda::to_cuda(source, Signature(source.text)), architecture))
                << source.name;
    }
}

}  // namespace
}  // namespace orrery::test
