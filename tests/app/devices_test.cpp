#include <fmt/format.h>

#include <future>
#include <nlohmann/json.hpp>

#include "app/devices/benchmark.hpp"
#include "app/devices/selftest.hpp"
#include "app/project/examples.hpp"
#include "app/results/result_reading.hpp"
#include "app/run/plan.hpp"
#include "compute/base/text.hpp"
#include "compute/device/slot.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

constexpr const char* ensemble =
    "points = [16, 12]\nlengths = [8, 6]\ntrajectories = 40\ninitial = 1\nnoise = 0.3\nnonlinearity = 'abs2(psi)'\n"
    "duration = 0.1\ndt = 0.05\nsaves = 2\n";

class Selftest : public testing::TestWithParam<std::string> {};

TEST_P(Selftest, EveryProblemAgreesWithTheCpuInBothPrecisions) {
    std::set<std::string> passed;
    selftest(choose_device({.backend = GetParam()}).device, [&](const SelftestRow& row) {
        EXPECT_TRUE(row.passed()) << row.problem << " " << name_of(row.precision) << ": " << row.error << " "
                                  << row.failure;
        if (row.passed()) passed.insert(row.problem + " " + std::string(name_of(row.precision)));
    });
    for (const Model& model : all_models())
        EXPECT_THAT(passed, Contains(AllOf(HasSubstr(model.name + "/"), HasSubstr("float32"))));
    for (const char* name : {"fft/60x77 (cuFFT) float64", "pulse/radial-beam (cuBLAS) float32"})
        EXPECT_EQ(passed.contains(name), GetParam() == "cuda") << name;
}

INSTANTIATE_TEST_SUITE_P(On, Selftest, testing::Values("cuda", "vulkan"), [](const auto& test) { return test.param; });

class Devices : public testing::Test {
protected:
    void SetUp() override { ORRERY_SKIP_ON_REAL_GPU(); }

    std::string run(std::vector<std::string> flags, int status = 0) const {
        flags.insert(flags.begin(), {"run", file, "--force"});
        return said(flags, status);
    }

    /// The last run's deviation from the CPU's, in the worst dataset.
    [[nodiscard]] double error() const {
        Project project(read_file(file), file, {parse_override("compute.backend=cpu")});
        const Results wanted(project);
        double worst = 0;
        for (const Dataset& dataset : wanted.datasets()) {
            if (!dataset.diagnostic && !is_a_timing(dataset.name) && wanted.entries(dataset.name) > 0)
                worst = std::max(
                    worst,
                    deviation(stored(folder / "p.h5", dataset.name), wanted[dataset.name], dataset.magnitude).relative);
        }
        return worst;
    }

    Folder folder;
    std::string file = folder.write("p.orrery", gp_text(ensemble) + "[compute]\ngpu_min_size = 0");
};

TEST_F(Devices, WithoutADriverOrNvrtcAHintIsGivenAndAutoTakesTheCpu) {
    const Variable link_order("ASAN_OPTIONS", "verify_asan_link_order=0"), preload("LD_PRELOAD", HIDING_LIBRARY);
    for (const auto& [library, words] :
         {std::pair{"libcuda", "no NVIDIA driver"}, {"libnvrtc", "ORRERY_CUDA_LIB_DIR"}}) {
        const Variable hidden("HIDE_LIBRARY", library);
        EXPECT_THAT(said({"devices"}, 0), HasSubstr(words));
        EXPECT_THAT(run({"--backend", "cuda"}, 3), HasSubstr(words));
        EXPECT_THAT(run({"--backend", "gpu"}, 3), HasSubstr(words));
        EXPECT_THAT(run({}), HasSubstr("ran on cpu: no usable GPU"));
    }
}

TEST_F(Devices, OneWithoutFloat64RunsFloat32AndNeverChangesThePrecision) {
    const Variable loader("ORRERY_VULKAN_LIBRARY", HIDING_LIBRARY), allow("ORRERY_ALLOW_SOFTWARE_GPU", "1"),
        no_cuda("STAND_IN_CARDS", "0");
    EXPECT_THAT(said({"devices"}, 0), HasSubstr("float32 only"));
    EXPECT_THAT(run({"--backend", "vulkan"}, 3), HasSubstr("--precision float32"));
    EXPECT_THAT(run({}), AllOf(HasSubstr("warning: passed over vulkan #0"), HasSubstr("on cpu, float64")));
    EXPECT_THAT(run({"--precision", "float32"}), AllOf(HasSubstr("ran on vulkan #0"), Not(HasSubstr("Validation"))));
    EXPECT_LT(error(), 1e-4);
}

TEST_F(Devices, OneWithoutFloat64PassesTheWholeSelftest) {
    const Variable loader("ORRERY_VULKAN_LIBRARY", HIDING_LIBRARY);
    EXPECT_THAT(
        said({"devices", "--selftest", "--backend", "vulkan"}, 0),
        AllOf(HasSubstr(fmt::format("{0} of {0} agree", selftest_problems().size())), Not(HasSubstr("Validation"))));
}

TEST_F(Devices, VulkanLeavesAloneTheCardsThatCudaHides) {
    const Variable loader("ORRERY_VULKAN_LIBRARY", HIDING_LIBRARY), maker("POSE_AS_VENDOR", "0x10DE");
    EXPECT_THAT(said({"devices"}, 0), HasSubstr("vulkan #0"));
    for (const char* visible : {"0", ""}) {
        const Variable variable("CUDA_VISIBLE_DEVICES", visible);
        EXPECT_THAT(run({"--backend", "vulkan", "--precision", "float32"}, 3), HasSubstr("hides every card"));
    }
}

TEST_F(Devices, AutoTakesAGpuOnlyWhereItShouldWin) {
    folder.write("p.orrery", gp_text("points = [1024, 1024]\nlengths = [9, 9]\ninitial = 1\nduration = 1\ndt = 1"));
    const auto check = [&](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"check", file});
        return said(flags, 0);
    };
    EXPECT_THAT(check({}), AllOf(HasSubstr("device   cuda #0"), Not(HasSubstr("float32"))));
    {
        const Variable integrated("STAND_IN_INTEGRATED", "1");
        EXPECT_THAT(check({}), HasSubstr("cpu: cuda #0 Stand-in (no GPU) is an integrated GPU"));
        EXPECT_THAT(check({"--set", "compute.gpu_min_size=1"}), HasSubstr("device   cuda #0"));
    }
    // 0.16 Tflop/s in float64: more than one thread of any processor, and less than 16.
    const Variable ratio("STAND_IN_FLOAT64_SLOWDOWN", "64"), width("STAND_IN_MULTIPROCESSORS", "20");
    EXPECT_THAT(check({"--threads", "16"}), HasSubstr("slower than the CPU in float64"));
    EXPECT_THAT(check({"--threads", "16", "--precision", "float32"}), HasSubstr("device   cuda #0"));
    EXPECT_THAT(check({"--threads", "1"}),
                AllOf(HasSubstr("device   cuda #0"), HasSubstr("64 times as fast in float32")));
    for (const char* model : {"assignment", "coordinates", "tracker"})
        EXPECT_EQ(find_model(model).gpu_min_size, SIZE_MAX);
}

TEST_F(Devices, FreeMemoryChangesNoBitOfAnEnsemble) {
    const std::vector<std::string> flags{"--backend", "cuda", "--set",
                                         "setup.store=['density', 'mean_field', 'g1', 'g2']"};
    const auto bits = [&] {
        std::vector<Bytes> all;
        for (const char* name : {"density", "mean_field", "g1", "g2", "energy"})
            all.push_back(stored(folder / "p.h5", name).bytes);
        return all;
    };
    run(flags);
    const auto wanted = bits();
    for (const char* memory : {"200000", "300000"}) {
        const Variable small("STAND_IN_MEMORY", memory);
        EXPECT_THAT(run(flags), HasSubstr("it runs in batches"));
        EXPECT_TRUE(bits() == wanted) << memory;
    }
}

TEST_F(Devices, KernelsCanBeTimedAndThePoolTurnedOff) {
    const Variable timed("ORRERY_TIME_KERNELS", "1"), unpooled("ORRERY_DEVICE_POOL", "0");
    EXPECT_THAT(run({"--backend", "vulkan", "--verbose"}),
                AllOf(testing::ContainsRegex("kernel line_pass_y: [0-9]+ launches in"), Not(HasSubstr("Validation"))));
    EXPECT_LT(error(), 1e-9);
}

TEST(DeviceSearch, ADriverThatHangsOrThrowsGivesOneRowWithAHint) {
    std::promise<void> answer;
    const auto hangs = [answered = answer.get_future().share()] {
        answered.wait();
        return std::vector<DeviceInfo>();
    };
    EXPECT_THAT(DeviceSearch("cuda", hangs, std::chrono::seconds(0)).devices().at(0).reason,
                HasSubstr("does not answer"));
    answer.set_value();
    const auto throws = []() -> std::vector<DeviceInfo> { throw std::runtime_error("broken"); };
    EXPECT_THAT(DeviceSearch("cuda", throws, std::chrono::seconds(600)).devices().at(0).reason, HasSubstr("broken"));
}

TEST_F(Devices, TwoCardsShareEveryKindOfWorkAndAgreeWithTheCpu) {
    const Variable cards("STAND_IN_CARDS", "2");
    std::vector<double> noise(3 * 4200);
    for (std::size_t k = 0; k < noise.size(); ++k) noise[k] = std::fmod(std::sin(static_cast<double>(k * k)) * 1e4, 1);
    const std::string series = listed({noise.begin(), noise.begin() + 1200});
    folder.write("points.csv", [&] {
        std::string rows;
        for (std::size_t k = 0; k < noise.size(); k += 3)
            rows += fmt::format("{},{},{}\n", noise[k], noise[k + 1], noise[k + 2]);
        return rows;
    }());
    std::vector<std::string> projects{
        project_text("matrix-profile", "window = 16\nmotifs = 0\ndiscords = 0\nseries = " + series),
        project_text("contrast-profile", "window = 16\nplatos = 2\nmax_frequency = 2\npositive = " + series +
                                             "\nnegative = " + listed({noise.end() - 90, noise.end()})),
        project_text("coordinates", "points = 'points.csv'\nfrom = 'geodetic'\nto = 'ecef'")};
    for (const char* path : {"gross_pitaevskii/selftest/noisy-ensemble", "pulse/selftest/scalar-fibre",
                             "filter/selftest/radar-ekf", "assignment/selftest/optimal-batch"})
        projects.emplace_back(projects_in(std::string("models/") + path).at(0).text);
    for (const std::string& project : projects) {
        SCOPED_TRACE(abridged(project, 150));
        folder.write("p.orrery", project);
        EXPECT_THAT(run({"--backend", "cuda", "--verbose"}),
                    testing::ContainsRegex("\n[1-9][0-9]* launches[^\n]* on cuda #1"));
        EXPECT_LT(error(), 1e-9);
    }
    for (const char* limit : {"compute.max_gpus=1", "compute.device=0"})
        EXPECT_THAT(run({"--backend", "cuda", "--set", limit}), Not(HasSubstr("cuda #1")));
}

TEST_F(Devices, ShortOfMemoryBatchesShrinkAndInTheEndTheCpuTakesOver) {
    {
        const Variable small("STAND_IN_MEMORY", "200000");
        EXPECT_THAT(run({"--backend", "cuda"}), HasSubstr("it runs in batches"));
        EXPECT_LT(error(), 1e-9);
    }
    {
        const Variable taken_by_another("STAND_IN_ROOM", "100000");
        EXPECT_THAT(run({"--backend", "cuda"}), AllOf(HasSubstr("ran out of memory"), HasSubstr("complete in")));
        EXPECT_LT(error(), 1e-9);
    }
    const Variable hardly_any("STAND_IN_ROOM", "1000");
    EXPECT_THAT(run({"--backend", "cuda"}, 1), HasSubstr("while allocating memory"));
    EXPECT_THAT(run({}), HasSubstr("ran on the CPU"));
    EXPECT_EQ(error(), 0);
}

TEST_F(Devices, WithAllSlotsBusyAutoTakesTheCpuAndANamedBackendWaits) {
    const DeviceInfo card = choose_device({.backend = "cuda"}).device;
    const auto project = [](const std::string& backend) {
        return gp_project(ensemble, {"compute.backend=" + backend, "compute.gpu_min_size=0", "compute.device_slots=1"});
    };
    Slot other_run = take_slot({card}, 1);
    EXPECT_EQ(take_slot({card}, 1), nullptr);
    EXPECT_THAT(Results(project("auto")).notes(), HasSubstr("ran on cpu: all 1 slots of cuda #0"));
    auto named = std::async(std::launch::async, [&] { return Results(project("cuda")).notes(); });
    EXPECT_EQ(named.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
    EXPECT_EQ(open_device(card).totals.bytes_held, 0);
    other_run.reset();
    EXPECT_THAT(named.get(), HasSubstr("ran on cuda #0"));
    EXPECT_EQ(slots_taken(card), 0);

    DeviceInfo twin = card;
    twin.backend = "vulkan";
    other_run = take_slot({twin}, 1);
    EXPECT_EQ(slots_taken(card), 1);
}

TEST_F(Devices, ThePoolKeepsOnlyWhatTheLastRunUsedAndCanBeFreed) {
    Device& card = open_device(choose_device({.backend = "cuda"}).device);
    const auto held_after = [&](const char* trajectories) {
        const Results results(gp_project(ensemble, {"compute.backend=cuda", trajectories}));
        EXPECT_EQ(card.totals.bytes_used, 0);
        return card.totals.bytes_held.load();
    };
    const std::size_t large = held_after("setup.trajectories=40");
    EXPECT_GT(large, 40 * 16 * 12 * 16);
    EXPECT_LT(held_after("setup.trajectories=1"), large / 2);
    card.empty_pools();
    EXPECT_EQ(card.totals.bytes_held, 0);
}

TEST_F(Devices, ACachedKernelLoadsWithoutCompilingAndVerboseReportsStages) {
    for (const char* backend : {"cuda", "vulkan"}) {
        EXPECT_THAT(run({"--backend", backend, "--verbose"}),
                    AllOf(HasSubstr(" and 0 from the cache"), HasSubstr("stage 0 took")));
        EXPECT_THAT(run({"--backend", backend, "--verbose"}), HasSubstr(" 0 kernels compiled"));
    }
}

TEST_F(Devices, AFaultPlantedInAKernelFailsTheSelftest) {
    const std::vector<std::string> command{"devices",   "--selftest", "elementary",  "random",
                                           "--backend", "cuda",       "--precision", "float64"};
    EXPECT_THAT(said(command, 0), HasSubstr("2 of 2 agree"));
    const Variable cache("ORRERY_CACHE_DIR", folder / "cache"),
        fault("STAND_IN_FAULT", "return tanh(x);|return tanh(x) * 1.000001;");
    EXPECT_THAT(said(command, 1), AllOf(testing::ContainsRegex("elementary[^\n]*FAILED"), HasSubstr("1 of 2 agree")));
}

TEST_F(Devices, TheReportListsLibrariesVariablesDevicesAndTheSelftest) {
    const Variable visible("CUDA_VISIBLE_DEVICES", "0"), loader("ORRERY_VULKAN_LIBRARY", folder / "absent.so");
    EXPECT_THAT(
        said({"devices", "--report", "--selftest", "random"}, 0),
        AllOf(HasSubstr("system: "), HasSubstr("CUDA_VISIBLE_DEVICES=0"), HasSubstr("libcuda.so.1: opened"),
              HasSubstr("absent.so: cannot open"), HasSubstr("CUDA 13.0, NVRTC 13.0"), HasSubstr("2 of 2 agree")));
    EXPECT_THAT(said({"devices", "--benchmark", "puls3"}, 2), HasSubstr("pulse/fibre"));
    EXPECT_THAT(said({"devices", "--save"}, 2), HasSubstr("--benchmark"));
}

TEST_F(Devices, VendorLibrariesAreUsedOnlyWhenAskedOrMeasuredFaster) {
    EXPECT_THAT(run({"--backend", "cuda"}), Not(HasSubstr("cuFFT")));
    save_measurements(
        {{choose_device({.backend = "cuda"}).device.label(), "gross-pitaevskii", Precision::float64, 0, 0, true}});
    EXPECT_THAT(run({"--backend", "cuda"}), HasSubstr("used cuFFT"));
    EXPECT_LT(error(), 1e-9);
    const Variable never("ORRERY_CUDA_VENDOR", "0");
    EXPECT_THAT(run({"--backend", "cuda"}), Not(HasSubstr("cuFFT")));
    fs::remove(measurements_path());
    const Variable always("ORRERY_CUDA_VENDOR", "1");
    EXPECT_THAT(run({"--backend", "cuda"}), HasSubstr("used cuFFT"));
}

TEST_F(Devices, SavedMeasurementsChangeWhatAutoChooses) {
    const auto where = [](const std::vector<std::string>& more = {}) {
        std::vector<std::string> flags{"compute.backend=auto"};
        flags.insert(flags.end(), more.begin(), more.end());
        return Plan(gp_project(ensemble, flags)).where_and_why();
    };
    const std::string card = choose_device({.backend = "cuda"}).device.label();
    EXPECT_THAT(where(), HasSubstr("small problem (7680 values < gpu_min_size 65536)"));
    save_measurements({{card, "gross-pitaevskii", Precision::float64, 7000}});
    EXPECT_EQ(where(), card);
    EXPECT_THAT(where({"compute.precision=float32"}), HasSubstr("gpu_min_size 65536"));
    EXPECT_THAT(where({"compute.gpu_min_size=9000"}), HasSubstr("gpu_min_size 9000"));
    save_measurements({{card, "gross-pitaevskii", Precision::float64, 100'000}});
    EXPECT_THAT(where({"setup.trajectories=400"}), HasSubstr("gpu_min_size 100000, as measured"));
    write_file_atomically(measurements_path(), {"[{\"device\": 3"});
    EXPECT_EQ(where({"setup.trajectories=400"}), card);
    fs::remove(measurements_path());
}

TEST_F(Devices, TheBenchmarkGivesItsRowsAndSavesItsCrossover) {
    Child child(
        {"devices", "--benchmark", "assignment", "--backend", "vulkan", "--precision", "float32", "--save", "--json"});
    ASSERT_EQ(child.wait(), 0) << child.errors();
    const auto rows = nlohmann::json::parse(child.output()).at("benchmark");
    std::vector<BenchmarkPoint> points;
    for (const auto& row : rows) {
        points.push_back({row.at("size"), row.at("cpu_seconds"), row.at("device_seconds")});
        EXPECT_EQ(row.at("size"), std::size_t{1024} << (2 * points.size()));
        EXPECT_DOUBLE_EQ(row.at("speedup"), points.back().speedup());
    }
    ASSERT_EQ(saved_measurements().size(), 1);
    EXPECT_EQ(saved_measurements()[0].crossover, crossover_of(points));
    fs::remove(measurements_path());
}

TEST(Benchmark, HasAProblemForEveryModelAndFindsWhereTheCurvesLastCross) {
    for (const Model& model : all_models())
        EXPECT_THAT(benchmark_problems(), Contains(testing::StartsWith(model.name)));
    EXPECT_EQ(crossover_of({{100, 1, 2}, {400, 4, 2}}), 200);
    EXPECT_EQ(crossover_of({{25, 3, 2}, {100, 1, 2}, {400, 4, 8, 2}}), 200);
    EXPECT_EQ(crossover_of({{100, 3, 2}, {400, 4, 2}}), 100);
    EXPECT_EQ(crossover_of({{100, 3, 2}, {400, 1, 2}}), SIZE_MAX);
}

}  // namespace
}  // namespace orrery::test
