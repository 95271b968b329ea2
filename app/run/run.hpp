#pragma once

#include <atomic>
#include <limits>

#include "app/project/project.hpp"
#include "app/results/watcher.hpp"

namespace orrery {

struct RunOptions {
    std::filesystem::path output;  ///< Empty: only the watchers see the results.
    bool resume = false, force = false, verbose = false;
    bool checkpoints = true;  ///< Without them it stops sooner, and cannot be resumed.
    double max_seconds = std::numeric_limits<double>::infinity();
    const std::atomic<bool>*stop = nullptr, *pause = nullptr;

    /// A cap on a device's memory, below what it has free.
    std::size_t device_bytes = std::numeric_limits<std::size_t>::max();
};

struct RunOutcome {
    Attributes attributes;
    std::string error;  ///< Why it failed.
    bool was_already_complete = false;
};

/// Runs a project on the calling thread. A run that is refused throws InputError or BackendError, and has then written
/// nothing. One that fails later says so in its outcome, and keeps what it had computed.
RunOutcome run_project(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers);

}  // namespace orrery
