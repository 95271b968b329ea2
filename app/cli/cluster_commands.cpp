#include <fmt/format.h>

#include "app/cli/commands.hpp"
#include "app/study/submission.hpp"
#include "app/study/sweep/merge.hpp"
#include "compute/system/process.hpp"

namespace orrery::cli {

int merge(const std::vector<std::string>& parts, const std::string& output, bool force, bool update) {
    const Replace replace = force ? Replace::anything : (update ? Replace::same_study : Replace::nothing);
    const Attributes attributes = merge_shards({parts.begin(), parts.end()}, output, replace);
    for (const std::string& note : attributes.notes) fmt::print(stderr, "{}\n", note);
    fmt::print("{}: {}\n", output, attributes.status);
    return attributes.status == "complete" ? done : failed;
}

int submit(const ProjectFlags& flags, const RunOptions& options, const SubmitFlags& asked) {
    const Project project = flags.load();
    SubmitOptions wanted{.program = own_program(),
                         .output = options.output.empty() ? flags.default_output() : options.output,
                         .run_flags = flags.as_arguments(),
                         .sbatch_options = asked.sbatch_options,
                         .shards = asked.shards,
                         .force = options.force};
    const Demand demand = project.problem->demand(project.compute.precision);
    if (options.allows_source) {
        wanted.run_flags.emplace_back("--allow-kernel-source");
    } else if (!demand.sources.empty() && project.compute.backend != "cpu") {
        throw ConsentNeeded(project.path, demand.sources.begin()->second);
    }
    const Submission submission = plan_submission(project, wanted);
    if (submission.jobs.empty()) {
        fmt::print("{} is already complete\n", wanted.output.string());
    } else if (asked.is_dry_run) {
        for (const BatchJob& job : submission.jobs)
            fmt::print("{}\n{}\n", shell_line(sbatch_command(job, "ARRAY")), job.script);
    } else {
        const std::vector<std::string> numbers = orrery::submit(submission);
        for (std::size_t k = 0; k < numbers.size(); ++k)
            fmt::print("job {}: {}\n", numbers[k], submission.jobs[k].purpose);
        fmt::print(stderr, "the logs are in {}\n", submission.folder.string());
    }
    return done;
}

}  // namespace orrery::cli
