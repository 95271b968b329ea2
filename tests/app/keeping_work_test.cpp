#include <csignal>
#include <random>
#include <thread>

#include "app/data/hdf5.hpp"
#include "app/results/checkpoint_file.hpp"
#include "app/run/outlets.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using namespace std::chrono_literals;

/// Every kind of stage, and enough vortices for several blocks.
constexpr const char* all_stages =
    "lengths = [9, 8]\npotential = '(x^2 + y^2)/2'\nnonlinearity = '3*abs2(psi)'\ninitial = 'exp(-x^2 - "
    "y^2)'\ntrajectories = 2\n"
    "duration = 0.12\ndt = 0.01\nstore = ['field', 'vortices']\nobservables.r2 = 'x^2*abs2(psi)'\n"
    "stage = [{ kind = 'imaginary', saves = 2 }, { kind = 'ground', tolerance = 1e-3, add_noise = 0.01 }, { noise = 9, "
    "saves = 4 }]\n[compute]\naccept = ['step', 'resolution', 'edge']\n";

void expect_same_bits(const fs::path& got, const fs::path& wanted) {
    const ResultHeader header = read_result_header(got);
    for (const auto& [name, count] : header.counts) {
        const bool in_blocks = !hdf5::exists(hdf5::open_file(got, hdf5::Mode::read), "/results/" + name);
        if (count == 0 || (in_blocks && header.attributes.status != "complete")) continue;
        const Bytes part = stored(got, name).bytes, whole = stored(wanted, name).bytes;
        EXPECT_TRUE(part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin())) << name;
    }
    if (header.attributes.status == "complete") {
        EXPECT_EQ(header.counts, read_result_header(wanted).counts);
    }
}

TEST(Outlets, RefuseAWritePastTheEndOfADataset) {
    Outlets outlets({});
    outlets.begin({{"table", ElementType::float64, {3, 2}}}, nullptr, true);
    const std::array<double, 2> row{};
    const auto write_at = [&](std::size_t first) {
        outlets.write("table", std::array{DatasetPart{first, std::as_bytes(std::span(row))}});
    };
    write_at(4);
    EXPECT_THAT([&] { write_at(5); }, testing::ThrowsMessage<std::logic_error>(HasSubstr("element 7 of `table`")));
}

class Resume : public OnEveryBackend {};

TEST_P(Resume, ARunStoppedAfterEveryStepEndsWithTheSameBits) {
    const Folder folder;
    const Project stages =
        project(std::string(backend() == "cpu" ? "points = [72, 64]\n" : "points = [8, 6]\n") + all_stages);
    const Results unbroken(stages, {.output = folder / "unbroken.h5"});
    int runs = 1;
    while (run_project(stages, {.output = folder / "r.h5", .resume = true, .max_seconds = 0}, {}).attributes.status ==
           "interrupted")
        ++runs;
    EXPECT_GT(runs, 24);
    EXPECT_EQ(read_result_header(folder / "r.h5").attributes.status, "complete");
    expect_same_bits(folder / "r.h5", folder / "unbroken.h5");
    EXPECT_EQ(stored(folder / "r.h5", "vortices").bytes, unbroken["vortices"].bytes);
    EXPECT_FALSE(fs::exists(checkpoint_path(folder / "r.h5")));
}

ORRERY_INSTANTIATE(Resume, "cpu", "cuda");

class KeepingWork : public testing::Test {
protected:
    RunOutcome run(RunOptions options, const std::vector<std::string>& assignments = {}) const {
        options.output = result;
        return run_project(gp_project(setup, assignments), options, {});
    }

    /// Returns once the child has written a row.
    void await_first_row() const {
        while (!fs::exists(result) || read_result_header(result).counts.at("time") == 0)
            std::this_thread::sleep_for(5ms);
    }

    Folder folder;
    std::string setup = std::string("points = [64, 64]\n") + all_stages;
    fs::path file = folder.write("p.orrery", gp_text(setup)), result = folder / "p.h5";
};

TEST_F(KeepingWork, ResumeRefusesAChangedRunAndSaysWhatDiffers) {
    run({.max_seconds = 0});
    const std::string before = read_file(result);
    EXPECT_THAT(refusal([&] { run({.resume = true}, {"setup.dt=0.02"}); }),
                HasSubstr("setup.dt was 0.01, and is 0.02"));
    EXPECT_THAT(refusal([&] { run({.resume = true}, {"compute.seed=4"}); }), HasSubstr("seed was 1, and is 4"));
    EXPECT_THAT(refusal([&] { run({.resume = true}, {"compute.precision=float32"}); }), HasSubstr("precision"));
    EXPECT_THAT(refusal([&] { run({}); }), HasSubstr("--force"));
    EXPECT_THAT(refusal([&] { run({.force = true}, {"setup.potential=1/x"}); }), HasSubstr("not finite"));
    EXPECT_TRUE(read_file(result) == before);

    EXPECT_EQ(run({.resume = true}, {"compute.threads=3", "title=renamed"}).attributes.status, "complete");
    EXPECT_TRUE(run({.resume = true}).was_already_complete);
}

TEST_F(KeepingWork, ADamagedOrMissingCheckpointCostsNoRowsUnasked) {
    run({.max_seconds = 0});
    std::string bytes = read_file(checkpoint_path(result));
    bytes[bytes.size() / 2] ^= 1;
    write_file_atomically(checkpoint_path(result), {bytes});
    EXPECT_THAT(refusal([&] { run({.resume = true}); }), HasSubstr("damaged"));
    fs::remove(checkpoint_path(result));
    EXPECT_THAT(refusal([&] { run({.resume = true}); }), HasSubstr("missing"));
    EXPECT_EQ(run({.resume = true, .force = true}).attributes.status, "complete");
}

TEST_F(KeepingWork, AnInputIsNeverTheOutputAndAChangedOneStopsAResume) {
    const fs::path data = folder.write("v.csv", "1\n2\n");
    const auto project = [&] {
        return Project(gp_text("points = [2]\nlengths = [1]\nduration = 1\ndt = 0.1\narrays.v = 'v.csv'"), file);
    };
    for (const fs::path& input : {data, file}) {
        EXPECT_THAT(refusal([&] { run_project(project(), {.output = input, .force = true}, {}); }),
                    HasSubstr("also an input"));
    }
    run_project(project(), {.output = result, .max_seconds = 0}, {});
    folder.write("v.csv", "1\n3\n");
    EXPECT_THAT(refusal([&] { run_project(project(), {.output = result, .resume = true}, {}); }),
                HasSubstr("v.csv has changed"));
}

TEST_F(KeepingWork, SignalsStopARunWith130AndASecondWriterIsRefused) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        fs::remove(result);
        std::signal(signal, SIG_DFL);  // Whatever started the tests may ignore it.
        Child child({"run", file, "--set", "setup.duration=1e6"});
        await_first_row();
        EXPECT_THAT(refusal([&] { run({.force = true}); }), HasSubstr("another run"));
        child.send(signal);
        EXPECT_EQ(child.wait(), 130) << child.errors();
        EXPECT_EQ(read_result_header(result).attributes.status, "interrupted");
        EXPECT_TRUE(fs::exists(checkpoint_path(result)));
    }
}

TEST_F(KeepingWork, AfterRandomKillsAllCommittedEntriesAreCorrect) {
    const Results unbroken(gp_project(setup), {.output = folder / "unbroken.h5"});
    const std::vector<std::string> command{"run", file, "--resume", "--set", "compute.checkpoint_every=5 ms"};
    std::mt19937 random(6);
    for (int kill = 0; kill < 20; ++kill) {
        Child child(command);
        std::this_thread::sleep_for(std::chrono::microseconds(10'000 + random() % 50'000));
        child.send(SIGKILL);
        child.wait();
        if (fs::exists(result)) expect_same_bits(result, folder / "unbroken.h5");
    }
    EXPECT_EQ(Child(command).wait(), 0);
    expect_same_bits(result, folder / "unbroken.h5");
}

TEST_F(KeepingWork, AKillOrAFullDiskOnTheWritersThreadLosesNothingThatWasCounted) {
    // The first frame is enough to start that thread.
    setup =
        "points = [240, 240]\nlengths = [9, 8]\ninitial = 'exp(-x^2 - y^2 + i*x)'\nduration = 0.004\ndt = 0.001\n"
        "saves = 4\nstore = ['field', 'mean_field', 'density']\n";
    folder.write("p.orrery", gp_text(setup));
    const Results unbroken(gp_project(setup), {.output = folder / "unbroken.h5"});
    const Variable link_order("ASAN_OPTIONS", "verify_asan_link_order=0");
    for (const auto& [fault, status] : {std::pair{"KILL_AT_WRITE", 128 + SIGKILL}, {"FULL_AT_WRITE", 1}}) {
        int write = 1;
        for (;; write += 7) {
            SCOPED_TRACE(testing::Message() << fault << "=" << write);
            fs::remove(result);
            run({.max_seconds = 0});
            {
                const Variable preload("LD_PRELOAD", KILL_AT_WRITE_LIBRARY), when(fault, std::to_string(write));
                Child child({"run", file, "--resume"});
                const int ending = child.wait();
                if (ending == 0) break;
                ASSERT_EQ(ending, status) << child.errors();
                EXPECT_TRUE(status != 1 || child.errors().find("No space left") != std::string::npos) << child.errors();
            }
            expect_same_bits(result, folder / "unbroken.h5");
            EXPECT_EQ(run({.resume = true}).attributes.status, "complete");
            expect_same_bits(result, folder / "unbroken.h5");
        }
        EXPECT_GT(write, 80);
    }
}

TEST_F(KeepingWork, AKillBeforeAnyOneWriteLeavesAResultThatResumes) {
    // Enough text to outgrow the first heap of strings, and enough vortices for blocks to be added two at once.
    setup =
        "points = [240, 240]\nlengths = [9, 8]\ninitial = 'exp(-40*x^2)'\nduration = 0.02\ndt = 0.01\nsaves = 2\nstore "
        "= "
        "['vortices']\n";
    folder.write("p.orrery",
                 gp_text(setup += "stage = [{ add_noise = 5 }]\nwigner = true\n#" + std::string(3300, '-')));
    const Results unbroken(gp_project(setup), {.output = folder / "unbroken.h5"});
    ASSERT_GT(unbroken["vortices"].shape[0], 8 * block_entries);
    const Variable link_order("ASAN_OPTIONS", "verify_asan_link_order=0");
    for (const bool resuming : {false, true}) {
        int write = 1;
        for (;; ++write) {
            SCOPED_TRACE(testing::Message() << "write " << write << (resuming ? " of a resumed run" : ""));
            fs::remove(result);
            if (resuming) run({.max_seconds = 0});
            {
                const Variable preload("LD_PRELOAD", KILL_AT_WRITE_LIBRARY),
                    when("KILL_AT_WRITE", std::to_string(write));
                if (Child({"run", file, "--resume"}).wait() != 128 + SIGKILL) break;
            }
            if (fs::exists(result)) expect_same_bits(result, folder / "unbroken.h5");
            ASSERT_EQ(run({.resume = true}).attributes.status, "complete");
            expect_same_bits(result, folder / "unbroken.h5");
        }
        EXPECT_GT(write, 40);
    }
}

TEST_F(KeepingWork, AFailedWriteEndsWithStatus1AndLeavesAnEarlierResult) {
    run({});
    const std::string before = read_file(result);
    Child child({"run", file, "--force"}, "-f 100");
    EXPECT_EQ(child.wait(), 1);
    EXPECT_THAT(child.errors(), HasSubstr("File too large"));
    EXPECT_TRUE(read_file(result) == before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / ""), {}), 2);
}

TEST_F(KeepingWork, ALostDeviceFailsANamedBackendButAutoGoesOnWithTheCpu) {
    ORRERY_SKIP_ON_REAL_GPU();
    setup = std::string("points = [8, 6]\n") + all_stages;
    folder.write("p.orrery", gp_text(setup + "gpu_min_size = 0\ncheckpoint_every = '1 us'"));
    const Variable lose("STAND_IN_LOSE_AT", "60");
    Child named({"run", file, "--backend", "cuda"});
    EXPECT_EQ(named.wait(), 1);
    EXPECT_THAT(named.errors(), HasSubstr("CUDA error 700"));
    EXPECT_EQ(read_result_header(result).attributes.status, "failed");
    EXPECT_GT(read_result_header(result).counts.at("field"), 0);

    EXPECT_EQ(Child({"run", file, "--force"}).wait(), 0);
    EXPECT_THAT(read_result_header(result).attributes.notes,
                Contains(AllOf(HasSubstr("cuda failed"), HasSubstr("ran on the CPU"))));
    EXPECT_LT(deviation(stored(result, "field"), Results(gp_project(setup))["field"]).relative, 1e-6);
}

}  // namespace
}  // namespace orrery::test
