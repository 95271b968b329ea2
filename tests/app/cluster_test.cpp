#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "app/results/result_reading.hpp"
#include "app/study/sweep/shard.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "compute/system/process.hpp"
#include "tests/support/studies.hpp"

namespace orrery::test {
namespace {

constexpr const char* two_axes = R"(kind = 'sweep'
axis = [{ key = 'setup.saves', values = [2, 5, 1] }, { key = 'parameters.g', from = 1, to = 2, count = 4 }])";

TEST(Shards, MergeBitIdenticallyToOneMachineForAnyCount) {
    for (const std::string& study :
         {std::string(two_axes), replace_all(two_axes, "count = 4 }]", "count = 3 }]\ntogether = true")}) {
        const Folder folder;
        const auto project = folder.write("p.orrery", study_text(study));
        said({"run", project}, 0);
        for (const int count : {1, 5}) {
            std::vector<std::string> merge{"merge", "-o", folder / "all.h5", "--force"};
            for (int index = count; index-- > 0;) {
                said({"run", project, "--force", "--shard", fmt::format("{}/{}", index, count)}, 0);
                merge.push_back(folder / fmt::format("p.part-{}.h5", index));
            }
            said(merge, 0);
            expect_same_datasets(folder / "all.h5", folder / "p.h5");
            EXPECT_EQ(trimmed(read_result_header(folder / "all.h5").project), study_text(study));
        }
    }
}

TEST(Shards, MissingForeignAndUnfinishedOnesAreNamed) {
    const Folder folder;
    const auto project = folder.write("p.orrery", study_text(two_axes));
    const auto shard = [&](const std::string& which, const std::string& name, const std::string& change) {
        said({"run", project, "--shard", which, "-o", folder / name, "--set", change}, 0);
        return (folder / name).string();
    };
    const std::string first = shard("0/3", "0.h5", "title=x"), second = shard("1/3", "1.h5", "compute.threads=1"),
                      all = folder / "all.h5";
    const auto refused = [&](const std::string& third) { return said({"merge", third, first, second, "-o", all}, 2); };
    EXPECT_THAT(said({"merge", first, "-o", all}, 2), HasSubstr("shards are missing: 1/3, 2/3"));
    EXPECT_THAT(refused(shard("2/3", "a.h5", "parameters.a=2")),
                AllOf(HasSubstr("a.h5: this shard is foreign"), HasSubstr("parameters.a was 1, and is 2")));
    EXPECT_THAT(refused(shard("2/4", "n.h5", "title=x")), HasSubstr("the number of shards was 3, and is 4"));
    EXPECT_THAT(refused(second), HasSubstr("shard 1 is also in"));
    said({"run", project}, 0);
    EXPECT_THAT(refused(folder / "p.h5"), HasSubstr("p.h5: this is not a shard"));

    const std::atomic<bool> stop = true;
    run_project(Project(read_project_text(project), project, {parse_override("study.shard=[2, 3]")}),
                {.output = folder / "2.h5", .stop = &stop}, {});
    EXPECT_THAT(refused(folder / "2.h5"), HasSubstr("shard 2/3 is unfinished"));
    said({"run", project, "--shard", "2/3", "-o", folder / "{shard}.h5", "--resume"}, 0);
    EXPECT_THAT(said({"merge", folder / "2.h5", first, second, "-o", first, "--force"}, 2), HasSubstr("also an input"));
    EXPECT_FALSE(fs::exists(all));
    EXPECT_THAT(said({"run", project, "--shard", "3/3"}, 2), HasSubstr("is not a valid shard"));
    EXPECT_THAT(said({"submit", project, "--shards", "13", "--dry-run"}, 2),
                HasSubstr("more than the sweep's 12 points"));
}

TEST(Shards, AutoFollowsAnArrayThenMpirunThenSrun) {
    const auto found = [] { return fmt::format("{}/{}", parse_shard("auto").index, parse_shard("auto").count); };
    EXPECT_THAT(refusal(found), HasSubstr("found no Slurm array"));
    const Variable task("SLURM_PROCID", "1"), tasks("SLURM_NTASKS", "2");
    EXPECT_EQ(found(), "1/2");
    const Variable rank("OMPI_COMM_WORLD_RANK", "2"), ranks("OMPI_COMM_WORLD_SIZE", "8");
    EXPECT_EQ(found(), "2/8");
    const Variable id("SLURM_ARRAY_TASK_ID", "4"), least("SLURM_ARRAY_TASK_MIN", "1"),
        count("SLURM_ARRAY_TASK_COUNT", "5");
    EXPECT_EQ(found(), "3/5");
    const Variable most("SLURM_ARRAY_TASK_MAX", "9");
    EXPECT_THAT(refusal(found), HasSubstr("gaps"));
}

/// The first of two free ports on loopback.
int free_ports() {
    const auto is_free = [](int port) {
        const int probe = socket(AF_INET, SOCK_STREAM, 0);
        const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
        const bool is_bound = ::bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
        close(probe);
        return is_bound;
    };
    int port = 20000 + 2 * (getpid() % 5000);
    while (!is_free(port) || !is_free(port + 1)) port += 2;
    return port;
}

class Slurm : public testing::Test {
protected:
    void SetUp() override {
        if (!fs::exists("/usr/sbin/slurmctld") || geteuid() != 0)
            GTEST_SKIP() << "It needs root, and the packages of [cluster].";
        const std::string line =
            shell_line({source_folder() / "tests/support/private-slurm", cluster_ / "", std::to_string(free_ports())});
        daemons_ = popen(line.c_str(), "we");  // NOLINT(bugprone-command-processor): every word is quoted.
        wait_until([&] {
            return fs::exists(cluster_ / "started") && run_command({"sinfo", "-h", "-o", "%t"}).output == "idle\n";
        });
    }

    void TearDown() override {
        if (daemons_ != nullptr) pclose(daemons_);
    }

    static void wait_until(const std::function<bool()>& condition) {
        for (const Stopwatch clock; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
            if (clock.seconds() > 300)
                throw std::runtime_error("waited in vain, with these jobs: " + run_command({"squeue"}).output);
        }
    }

    static void wait_for_all_jobs() {
        wait_until([] { return run_command({"squeue", "-h"}).output.empty(); });
    }

    static std::string first_job_in(const std::string& printed) { return printed.substr(4, printed.find(':') - 4); }

    Folder folder;

private:
    Folder cluster_;
    Variable configuration_{"SLURM_CONF", cluster_ / "slurm.conf"};
    std::FILE* daemons_ = nullptr;
};

TEST_F(Slurm, AnArrayAndItsMergeGiveTheBitsOfOneMachineAlsoAfterAShardWasCancelled) {
    const std::string odd = "it's \"a\" $(touch planted) `touch planted` %j";
    fs::create_directory(folder / odd);
    const auto project = folder.write(odd + "/" + odd + ".orrery",
                                      "title = " + toml_string(odd + "\n#SBATCH --hold\ntouch planted") + "\n" +
                                          replace_all(study_text(two_axes), "dt = 0.25", "dt = 2e-6"));
    const fs::path all = fs::path(project).replace_extension(".h5"),
                   parts = fs::path(project).replace_extension(".parts");
    const std::vector<std::string> submit{"submit", project,        "--shards", "3",
                                          "--set",  "notes=" + odd, "--",       "--cpus-per-task=1"};
    EXPECT_THAT(said({"submit", project, "--shards", "3", "--dry-run"}, 0), HasSubstr("--array=0-2"));
    EXPECT_FALSE(fs::exists(parts));

    const std::string array = first_job_in(said(submit, 0));
    wait_until([&] { return fs::exists(parts / "part-1.h5") && stored(parts / "part-1.h5", "study_done")[0] == 1.0; });
    ASSERT_EQ(run_command({"scancel", array + "_1"}).status, 0);
    wait_for_all_jobs();
    EXPECT_THAT(read_file(parts / "merge.log"), HasSubstr("shard 1/3 is unfinished"));
    EXPECT_FALSE(fs::exists(all));

    EXPECT_THAT(said(submit, 0), HasSubstr("shard 1 of 3"));
    wait_for_all_jobs();
    EXPECT_THAT(read_file(parts / "part-1.log"), AllOf(HasSubstr("resumed"), Not(HasSubstr("runs made: 4"))));
    said({"run", project, "-o", folder / "one.h5"}, 0);
    expect_same_datasets(all, folder / "one.h5");
    EXPECT_THAT(read_result_header(all).project, HasSubstr("notes = " + toml_string(odd)));
    EXPECT_THAT(said(submit, 0), HasSubstr("already complete"));
    EXPECT_FALSE(fs::exists(parts / "planted") || fs::exists("planted"));
}

TEST_F(Slurm, ALongRunCheckpointsBeforeItsLimitAndRequeuesItself) {
    const auto project = folder.write("p.orrery", replace_all(study_text(""), "dt = 0.25", "dt = 1e-7"));
    const std::string job = first_job_in(said({"submit", project, "--", "--time=10"}, 0));
    wait_until([&] { return fs::exists(folder / "p.h5"); });
    ASSERT_EQ(run_command({"scancel", "--batch", "--signal=USR1", job}).status, 0);  // As Slurm does near the limit.
    wait_for_all_jobs();
    EXPECT_THAT(read_file(folder / "p.job/run.log"), HasSubstr("resumed from a checkpoint"));
    said({"run", project, "-o", folder / "one.h5"}, 0);
    expect_same_datasets(folder / "p.h5", folder / "one.h5");
}

}  // namespace
}  // namespace orrery::test
