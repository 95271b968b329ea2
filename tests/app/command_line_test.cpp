#include <nlohmann/json.hpp>

#include "app/results/result_file.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Json = nlohmann::json;

class CommandLine : public testing::Test {
protected:
    static Json json(std::vector<std::string> arguments) {
        arguments.emplace_back("--json");
        Child child(arguments);
        EXPECT_EQ(child.wait(), 0) << child.errors();
        return Json::parse(child.output());
    }

    Folder folder;
    std::string file = folder.write(
        "p.orrery",
        gp_text("points = [8]\nlengths = [4]\ninitial = '2 + cos(pi*x/2)'\nduration = 1\ndt = 0.5\nsaves = 1"));
};

TEST_F(CommandLine, FromAnExampleToAResult) {
    EXPECT_THAT(said({"new"}, 0), HasSubstr("vortex-lattice"));
    said({"new", "soliton-collision", folder / ""}, 0);
    const std::string example = folder / "soliton-collision.orrery";
    EXPECT_THAT(said({"new", "vortex-ring", example}, 2), HasSubstr("already exists"));
    EXPECT_THAT(said({"check", example}, 0),
                AllOf(HasSubstr("512 points, 4000 steps"), HasSubstr("cpu: small problem (512 values")));

    const Json run = json({"run", "--set", "parameters.v=1", example, "--precision", "FLOAT32"});
    EXPECT_EQ(run["result"], (folder / "soliton-collision.h5").string());
    EXPECT_EQ(run["status"], "complete");
    EXPECT_EQ(run["precision"], "float32");
    EXPECT_THAT(read_result_header(run["result"]).project,
                HasSubstr("v = 1                       # the speed of each"));
}

TEST_F(CommandLine, BadUsageExitsWith2) {
    EXPECT_THAT(said({"rnu", file}, 2), HasSubstr("The commands are"));
    EXPECT_THAT(said({"run"}, 2), HasSubstr("PROJECT"));
    EXPECT_THAT(said({"run", file, "--frce"}, 2), HasSubstr("--frce"));
    EXPECT_THAT(said({"run", folder / "absent.orrery"}, 2), HasSubstr("No such file"));
    EXPECT_THAT(said({"run", file, "--threads", "many"}, 2), HasSubstr("compute.threads"));
    EXPECT_THAT(said({"run", file, "-o", folder / "absent/r.h5"}, 2), HasSubstr("folder"));
    EXPECT_THAT(said({"--version"}, 0), testing::MatchesRegex("orrery [0-9.]+\n"));
    const Variable x11("DISPLAY", ""), wayland("WAYLAND_DISPLAY", ""), platform("QT_QPA_PLATFORM", "");
    EXPECT_THAT(said({file}, 2), HasSubstr("no display"));
}

TEST_F(CommandLine, ModelsListsKeysAndResults) {
    EXPECT_THAT(said({"models"}, 0), HasSubstr("gross-pitaevskii"));
    EXPECT_THAT(said({"models", "gross-pitaevskii"}, 0),
                AllOf(HasSubstr("stage.tolerance"), HasSubstr("chemical_potential")));
    EXPECT_EQ(json({"models", "gross-pitaevskii"})["keys"][0]["name"], "points");
}

TEST_F(CommandLine, VerifyShowsTheErrorOfFloat32) {
    const Json datasets = json({"verify", file, "--precision", "float32"})["datasets"];
    const auto field =
        std::find_if(datasets.begin(), datasets.end(), [](const Json& row) { return row["name"] == "field"; });
    EXPECT_THAT(field->at("error").get<double>(), AllOf(testing::Gt(1e-9), testing::Lt(1e-6)));
}

TEST_F(CommandLine, VerifyFailsAboveItsTolerance) {
    EXPECT_THAT(said({"verify", file, "--precision", "float32", "--tolerance", "1e-9"}, 1),
                AllOf(testing::ContainsRegex("field[^\n]*FAILED"), HasSubstr("set --tolerance")));
    EXPECT_EQ(json({"verify", file, "--precision", "float32"})["tolerance"], 1e-3);
    EXPECT_EQ(json({"verify", file})["tolerance"], 1e-8);
    EXPECT_EQ(json({"verify", file, "--tolerance", "inf"})["passed"], true);
    for (const char* bad : {"-1", "nan"})
        EXPECT_THAT(said({"verify", file, "--tolerance", bad}, 2), HasSubstr("--tolerance"));
}

TEST_F(CommandLine, VerifyPassesWhatVanishesBySymmetry) {
    folder.write("p.orrery",
                 gp_text("points = [32, 32]\nlengths = [12, 12]\ninitial = 'exp(-x^2 - y^2)'\nduration = 0.1\n"
                         "dt = 0.05\nsaves = 1\nobservables = { centre = 'x*abs2(psi)' }"));
    EXPECT_THAT(said({"verify", file, "--precision", "float32"}, 0), AllOf(HasSubstr("centre"), HasSubstr("Passed")));
}

TEST_F(CommandLine, AnUnavailableBackendExitsWith3AndGivesAHint) {
    ORRERY_SKIP_ON_REAL_GPU();
    const std::vector<std::string> on_cuda{"run", file, "--backend", "cuda"};
    const Variable loader("ORRERY_VULKAN_LIBRARY", folder / "absent.so");
    EXPECT_THAT(said({"run", file, "--backend", "vulkan"}, 3), HasSubstr("libvulkan1"));
    const Json last = json({"devices"})["devices"].back();
    EXPECT_EQ(last["usable"], false);
    EXPECT_THAT(last["reason"], HasSubstr("no Vulkan loader"));
    for (const auto& [status, words] : {std::pair{"803", "restart the machine"},
                                        {"34", "`stubs`"},
                                        {"802", "802: an error of the stand-in driver). Check"}}) {
        const Variable failure("STAND_IN_START_ERROR", status);
        EXPECT_THAT(said(on_cuda, 3), HasSubstr(words));
    }
    {
        const Variable driver("STAND_IN_VERSION", "12080");
        EXPECT_THAT(said(on_cuda, 3), HasSubstr("older than NVRTC 13"));
    }
    const Variable card("STAND_IN_ARCHITECTURE", "35");
    EXPECT_THAT(said(on_cuda, 3), HasSubstr("too old for NVRTC"));
    const Variable driver("STAND_IN_VERSION", "11080");
    EXPECT_THAT(said(on_cuda, 3), HasSubstr("release 525 or later"));
    EXPECT_THAT(said({"run", file, "--set", "compute.gpu_min_size=0"}, 0),
                AllOf(HasSubstr("warning: passed over cuda"), HasSubstr("ran on cpu")));
}

TEST_F(CommandLine, AutoTakesASoftwareDeviceOnlyIfAllowed) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Variable card("STAND_IN_MEMORY", "1");
    const Json devices = json({"devices"})["devices"];
    if (std::any_of(devices.begin(), devices.end(),
                    [](const Json& d) { return d["backend"] == "vulkan" && d["software"] == false; })) {
        GTEST_SKIP() << "this machine has a real Vulkan device";
    }
    const std::vector<std::string> check{"check", file, "--set", "compute.gpu_min_size=0"};
    EXPECT_THAT(said(check, 0), HasSubstr("cpu: no usable GPU"));
    const Variable allow("ORRERY_ALLOW_SOFTWARE_GPU", "1");
    EXPECT_THAT(said(check, 0), HasSubstr("device   vulkan #0"));
}

TEST_F(CommandLine, ADamagedOrUnwritableKernelCacheCostsOnlyTime) {
    const auto run_with_cache = [&](const fs::path& cache) {
        const Variable variable("ORRERY_CACHE_DIR", cache);
        said({"run", file, "--backend", "cuda", "--force"}, 0);
        return stored(folder / "p.h5", "field").bytes;
    };
    const Bytes wanted = run_with_cache(folder / "cache");
    for (const auto& entry : fs::directory_iterator(folder / "cache/kernels")) fs::resize_file(entry, 70);
    EXPECT_EQ(run_with_cache(folder / "cache"), wanted);
    EXPECT_EQ(run_with_cache(fs::path(file) / "under-a-file"), wanted);
}

}  // namespace
}  // namespace orrery::test
