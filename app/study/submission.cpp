#include "app/study/submission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "app/run/output.hpp"
#include "app/study/study.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/process.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

// User text appears only in quoted words of a script, never in a comment or an #SBATCH line.
constexpr std::string_view script_head = R"(#!/bin/sh
# Written by `orrery submit`.
export ORRERY_THREADS="${ORRERY_THREADS:-${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-0}}}"
)";

// The first `wait` returns when the signal arrives, the second when the checkpoint is written.
constexpr std::string_view requeueing_tail = R"( &
run=$!
trap 'near_limit=1; kill -TERM "$run"' USR1
trap 'kill -TERM "$run"' TERM
wait "$run"
status=$?
if [ "$status" -gt 128 ] && [ "$status" -ne 130 ]; then
    wait "$run"
    status=$?
fi
if [ -n "${near_limit:-}" ] && [ "$status" -eq 130 ]; then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
)";

class SubmissionPlanner {
public:
    SubmissionPlanner(const Project& project, const SubmitOptions& options)
        : project_(project), options_(options), output_(fs::absolute(options.output)) {
        submission_.folder = fs::path(output_).replace_extension(options.shards > 0 ? ".parts" : ".job");
    }

    Submission plan() {
        if (is_complete(output_, project_.text)) return submission_;
        if (options_.shards == 0) {
            add_single_job();
            return submission_;
        }
        std::vector<std::size_t> left;
        for (std::size_t index = 0; index < options_.shards; ++index) {
            const std::string shard = fmt::format("[{}, {}]", index, options_.shards);
            if (!is_complete(part(std::to_string(index)), with_value(project_.text, {"study", "shard"}, shard)))
                left.push_back(index);
        }
        if (!left.empty()) add_array(left);
        add_merge();
        return submission_;
    }

private:
    [[nodiscard]] fs::path part(const std::string& index) const {
        return submission_.folder / ("part-" + index + ".h5");
    }

    /// Rejects a result with different settings now, rather than later in a job's log.
    bool is_complete(const fs::path& path, const std::string& text) {
        if (!fs::exists(path)) return false;
        if (options_.force) {
            submission_.stale.push_back(Replacement(path, files_of(project_), true, "").path);
            return false;
        }
        const ResultHeader earlier = read_result_header(path);
        const auto changes = changes_between(earlier, {identity_of(project_), text});
        if (changes.empty()) return earlier.attributes.status == "complete";
        throw InputError("this result belongs to a different run: " + joined(changes, "; "),
                         "Undo those changes, choose another output with -o, or start again with --force.", {path});
    }

    [[nodiscard]] std::string run_line(const fs::path& output) const {
        std::vector<std::string> words{options_.program, "run", fs::absolute(project_.path), "--resume", "-o", output};
        words.insert(words.end(), options_.run_flags.begin(), options_.run_flags.end());
        return shell_line(words);
    }

    /// The user's options come after the defaults that they may override. Slurm treats a log's whole path as a pattern.
    BatchJob& add_job(const std::string& name, const std::string& body, const std::string& log,
                      std::vector<std::string> options) {
        const fs::path script = submission_.folder / (name + ".sh");
        if (!options_.force && fs::exists(script) &&
            !read_file(script).starts_with(script_head.substr(0, script_head.find("export"))))
            throw InputError("`submit` would replace this file, which it did not write",
                             "Move it, or choose another output with -o.", {script});
        // The job name is unique to the output, because `singleton` matches jobs by name.
        std::string title = abridged(project_.title, 40);
        std::ranges::replace_if(title, [](unsigned char c) { return c < ' '; }, ' ');
        options.insert(options.end(),
                       {fmt::format("--job-name={} {}", title, sha256(output_.string()).substr(0, 6)),
                        "--chdir=" + submission_.folder.string(),
                        "--output=" + replace_all(submission_.folder, "%", "%%") + "/" + log, "--open-mode=append"});
        options.insert(options.end(), options_.sbatch_options.begin(), options_.sbatch_options.end());
        return submission_.jobs.emplace_back(BatchJob{script, std::string(script_head) + body, options});
    }

    void add_single_job() {
        add_job("run", run_line(output_) + std::string(requeueing_tail), "run.log",
                {"--requeue", "--signal=B:USR1@60", "--dependency=singleton"})
            .purpose = "the run";
    }

    void add_array(const std::vector<std::size_t>& indices) {
        std::vector<std::string> ranges;
        for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
            while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
            ranges.push_back(first == last ? std::to_string(indices[first])
                                           : fmt::format("{}-{}", indices[first], indices[last]));
        }
        const std::string line =
            fmt::format("exec {} --shard \"$SLURM_ARRAY_TASK_ID\"/{}\n", run_line(part("{shard}")), options_.shards);
        add_job("shard", line, "part-%a.log", {"--requeue", "--array=" + joined(ranges, ",")}).purpose =
            fmt::format("shard{} {} of {}", indices.size() == 1 ? "" : "s", joined(ranges, ","), options_.shards);
    }

    void add_merge() {
        const bool follows = !submission_.jobs.empty();
        const std::string lines = fmt::format(R"(set --
for shard in $(seq 0 {}); do
    if [ -e {}"$shard".h5 ]; then set -- "$@" {}"$shard".h5; fi
done
exec {} "$@"
)",
                                              options_.shards - 1, shell_quote(submission_.folder / "part-"),
                                              shell_quote(submission_.folder / "part-"),
                                              shell_line({options_.program, "merge", "--update", "-o", output_}));
        BatchJob& job = add_job("merge", lines, "merge.log", {});
        job.purpose = "the merge into " + output_.string();
        job.follows = follows;
        job.uses_gpus = false;
        if (!follows) job.options.emplace_back("--dependency=singleton");
    }

    const Project& project_;
    const SubmitOptions& options_;
    fs::path output_;
    Submission submission_;
};

/// Every GPU option of `sbatch` takes a value, which may be the next word.
std::vector<std::string> without_gpus(const std::vector<std::string>& options) {
    std::vector<std::string> kept;
    for (std::size_t k = 0; k < options.size(); ++k) {
        const std::string name = options[k].substr(0, options[k].find('='));
        const bool is_long = name.starts_with("--gpu") || name.starts_with("--gres") || name.starts_with("--tres") ||
                             (name.starts_with("--") && name.ends_with("-per-gpu"));
        if (!is_long && !name.starts_with("-G")) {
            kept.push_back(options[k]);
        } else if (is_long ? name == options[k] : options[k] == "-G") {
            ++k;
        }
    }
    return kept;
}

/// An `env -u …` prefix for `sbatch`. Empty unless the environment requests GPUs.
std::vector<std::string> without_gpu_variables() {
    std::vector<std::string> words;
    for (const char* name :
         {"SBATCH_GRES", "SBATCH_GRES_FLAGS", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_SOCKET",
          "SBATCH_GPUS_PER_TASK", "SBATCH_GPU_BIND", "SBATCH_GPU_FREQ", "SBATCH_CPUS_PER_GPU", "SBATCH_MEM_PER_GPU"}) {
        if (is_in_environment(name)) words.insert(words.end(), {"-u", name});
    }
    if (!words.empty()) words.insert(words.begin(), "env");
    return words;
}

/// The last line that is a job ID. A site may print a banner before or after it, and a wrapper may ignore `--parsable`.
std::string job_number_in(const std::string& output) {
    const std::vector<std::string> lines = split(output, '\n');
    for (const std::string& line : std::views::reverse(lines)) {
        const std::string plain = replace_all(line, "Submitted batch job ", "");
        const std::string_view number =
            trimmed(std::string_view(plain).substr(0, std::min(plain.find(';'), plain.find(" on cluster "))));
        if (!number.empty() && number.find_first_not_of("0123456789") == std::string::npos) return std::string(number);
    }
    return "";
}

/// Retries with the GPU options, since a GPU partition may reject jobs that request none.
CommandOutcome queue(BatchJob job, const std::string& before) {
    const std::vector<std::string> words = sbatch_command(job, before);
    CommandOutcome outcome = run_command(words);
    job.uses_gpus = true;
    if (outcome.status == 0 || sbatch_command(job, before) == words) return outcome;
    return run_command(sbatch_command(job, before));
}

/// Results that `force` replaces must be gone before a job can start, and are restored if Slurm accepts no job.
class StaleResults {
public:
    StaleResults() = default;
    ~StaleResults() {
        std::error_code ignored;
        for (const auto& [path, temporary] : files_) fs::rename(temporary, path, ignored);
    }
    StaleResults(const StaleResults&) = delete;
    StaleResults& operator=(const StaleResults&) = delete;

    void add(const fs::path& path) { fs::rename(path, files_[path] = temporary_beside(path)); }

    void discard() {
        std::error_code ignored;
        for (const auto& [path, temporary] : std::exchange(files_, {})) fs::remove(temporary, ignored);
    }

private:
    std::map<fs::path, fs::path> files_;
};

}  // namespace

Submission plan_submission(const Project& project, const SubmitOptions& options) {
    const std::size_t points = project.study ? project.study->points() : 0;
    if (options.shards > 0 && points == 0)
        throw InputError("only a sweep can be divided into shards", "Leave out --shards to submit it as one job.",
                         {project.path});
    if (options.shards > points)
        throw InputError(fmt::format("{} shards are more than the sweep's {} points", options.shards, points),
                         "Use fewer shards.", {project.path});
    for (const std::string& option : options.sbatch_options) {
        if (options.shards > 0 && (option.starts_with("--array") || option.starts_with("-a")))
            throw InputError("`submit` chooses the array itself", "Remove " + abridged(option) + ", and use --shards.");
    }
    if (fs::absolute(options.output).string().find('\\') != std::string::npos)
        throw InputError("Slurm cannot write its logs to a path with a backslash", "Choose another output with -o.",
                         {options.output});
    // Validate only the study: the submitting machine may lack the devices and memory of the compute nodes.
    if (project.study) static_cast<void>(project.study->datasets(project));
    return SubmissionPlanner(project, options).plan();
}

std::vector<std::string> sbatch_command(const BatchJob& job, const std::string& before) {
    std::vector<std::string> words = job.uses_gpus ? std::vector<std::string>() : without_gpu_variables();
    words.insert(words.end(), {"sbatch", "--parsable"});
    std::ranges::copy(job.uses_gpus ? job.options : without_gpus(job.options), std::back_inserter(words));
    // `afterany`, so that a merge never waits forever; `singleton`, so that it follows the jobs of earlier submissions.
    if (job.follows) words.push_back("--dependency=afterany:" + before + ",singleton");
    words.push_back(job.script_path);
    return words;
}

std::vector<std::string> submit(const Submission& submission) {
    if (run_command({"command", "-v", "sbatch"}).status != 0)
        throw InputError("there is no `sbatch` on this machine",
                         "Submit from a login node of the cluster, or see the scripts with --dry-run.");
    fs::create_directories(submission.folder);
    StaleResults stale;
    for (const fs::path& path : submission.stale) stale.add(path);
    std::vector<std::string> numbers;
    for (const BatchJob& job : submission.jobs) {
        write_file_atomically(job.script_path, {job.script});
        const CommandOutcome outcome = queue(job, numbers.empty() ? "" : numbers.back());
        if (outcome.status != 0)
            throw RunError("`sbatch` refused " + job.purpose +
                           (numbers.empty() ? "" : "; job " + numbers[0] + " stays queued"));
        stale.discard();
        if (numbers.emplace_back(job_number_in(outcome.output)).empty())
            throw RunError(fmt::format("`sbatch` printed no job number for {}; check with `squeue`: {}", job.purpose,
                                       abridged(outcome.output, 300)));
    }
    return numbers;
}

}  // namespace orrery
