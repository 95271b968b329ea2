#pragma once

#include <atomic>
#include <limits>

#include "app/project/project.hpp"
#include "app/results/accepted.hpp"
#include "app/results/watcher.hpp"

namespace orrery {

struct RunOptions {
    std::filesystem::path output;  ///< Empty: only the watchers see the results.
    bool resume = false, force = false, verbose = false;
    bool checkpoints = true;         ///< Without them a run stops sooner, but cannot be resumed.
    bool is_kept_in_memory = false;  ///< A watcher stores all results, so they must fit in memory.
    double max_seconds = std::numeric_limits<double>::infinity();
    const std::atomic<bool>*stop = nullptr, *pause = nullptr;

    /// A cap on a device's memory, below what it has free.
    std::size_t device_bytes = std::numeric_limits<std::size_t>::max();
    bool shares_devices = true;  ///< It may use several GPUs.

    /// Whether the user lets this source code from the project run. Without it none does.
    std::function<bool(const std::string& source)> allows_source;
};

inline bool any_source(const std::string& /*source*/) {
    return true;
}

/// The run was refused, as it would have run this source code.
struct ConsentNeeded : InputError {
    ConsentNeeded(const std::string& file, std::string text)
        : InputError("the project holds source code for the GPU, from whoever wrote it",
                     "Read it. If you trust it, add --allow-kernel-source.", {file}),
          source(std::make_shared<const std::string>(std::move(text))) {}

    std::shared_ptr<const std::string> source;
};

struct RunOutcome {
    Attributes attributes;
    std::string error;  ///< Why it failed.
    bool was_already_complete = false;
    std::shared_ptr<const Problem> problem;  ///< The final one, which differs if it was revised.
    bool machine_failed = false;             ///< A GPU failed or memory ran out: not the project's fault.
    std::optional<InputError> reason;        ///< If the cause lies in the project: the error, with its key and fix.
    Accepted accepted;
};

/// Runs a project on the calling thread. A run that is refused throws InputError or BackendError, and has then written
/// nothing. A later failure is reported in the outcome, and the results so far are kept.
RunOutcome run_project(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers);

/// Throws RunError if the run failed or was stopped.
inline Attributes require_complete(const RunOutcome& outcome) {
    if (outcome.attributes.status != "complete")
        throw RunError(outcome.error.empty() ? "it was stopped" : outcome.error);
    return outcome.attributes;
}

}  // namespace orrery
