#pragma once

#include "app/project/project.hpp"

/// Submitting a project to Slurm.
namespace orrery {

struct SubmitOptions {
    std::filesystem::path program, output;
    std::vector<std::string> run_flags;  ///< Flags of `orrery run` that override keys or allow kernel source.
    std::vector<std::string> sbatch_options;
    std::size_t shards = 0;  ///< 0: one job, which requeues itself.
    bool force = false;
};

/// One call of `sbatch`.
struct BatchJob {
    std::filesystem::path script_path;
    std::string script;
    std::vector<std::string> options;
    std::string purpose;    ///< As in "shards 0,2 of 4".
    bool follows = false;   ///< Waits for the previous job.
    bool uses_gpus = true;  ///< If false, options and variables that request GPUs are removed.
};

struct Submission {
    std::filesystem::path folder;              ///< Holds the scripts, logs and shards.
    std::vector<std::filesystem::path> stale;  ///< Results that `force` removes.
    std::vector<BatchJob> jobs;                ///< Empty if the result is complete.
};

/// Plans the remaining work without changing any file. Throws InputError if a job would be rejected.
Submission plan_submission(const Project& project, const SubmitOptions& options);

/// `before` is the ID of the job that this one waits for.
std::vector<std::string> sbatch_command(const BatchJob& job, const std::string& before);

/// Writes the scripts and queues the jobs. Returns their IDs. Throws RunError if `sbatch` fails.
std::vector<std::string> submit(const Submission& submission);

}  // namespace orrery
