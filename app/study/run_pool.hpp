#pragma once

#include <condition_variable>
#include <mutex>

#include "app/results/memory_result.hpp"
#include "app/study/study.hpp"
#include "compute/base/stopwatch.hpp"

namespace orrery {

/// The outcome of one run of a study.
struct Evaluation {
    Attributes attributes;  ///< The status is "interrupted" if the run was stopped.
    std::string error;      ///< Why the run failed or was rejected.
    bool machine_failed = false;
    std::optional<InputError> reason;  ///< Set if the project is at fault; has the key and the fix.
    Accepted accepted;
    std::vector<Dataset> datasets;  ///< With their final extents.
    std::map<std::string, Array> arrays;
    Value::Table planned;

    [[nodiscard]] bool is_complete() const { return attributes.status == "complete"; }
};

/// The named datasets and their axes, or all datasets if `names` is empty.
std::vector<Dataset> collected(std::vector<Dataset> datasets, const std::vector<std::string>& names);

/// Replaces the result with the study's `own` datasets, which `write_own` writes, and then those of its best run. That
/// run's warnings and accepted checks become the study's.
void store_best_run(StudySink& sink, const Evaluation& run, std::vector<Dataset> own,
                    const std::function<void()>& write_own);

/// Runs variants of a project concurrently, within its thread count and the machine's memory.
class RunPool {
public:
    struct Batch {
        std::size_t count = 0;
        std::function<Value::Table(std::size_t)> changes;
        std::vector<std::string> keep;  ///< The `names` of `collected`.

        /// Called for each run that was not stopped, in any order. Calls never overlap, and may use the sink.
        std::function<void(std::size_t, Evaluation)> take;
        InMemoryArrays arrays;  ///< What the changes may name.
    };

    /// Keeps references to its arguments. `state` is visited for a checkpoint, never during `take`.
    RunPool(const Project& project, StudySink& sink, RunLoop& loop, VisitState state);

    /// If the loop throws `Interrupted`, the runs under way are stopped first.
    void run(const Batch& batch);

    /// Reports to the sink which devices the runs so far have used.
    void report() const;

    /// Called many times a second, never during `take`.
    std::function<void()> on_poll = [] {};

private:
    [[nodiscard]] Evaluation evaluate(const Batch& batch, std::size_t job, std::size_t workers) const;
    void work(const Batch& batch, std::size_t workers);
    void poll();

    const Project& project_;
    StudySink& sink_;
    RunLoop& loop_;
    VisitState state_;
    std::size_t max_workers_;
    Stopwatch clock_;
    std::atomic<bool> stop_ = false;
    std::atomic<std::size_t> next_ = 0;

    std::mutex mutex_;  ///< Guards the sink and the members below.
    std::condition_variable worker_finished_;
    std::size_t working_ = 0;
    std::exception_ptr failure_;
    std::map<std::pair<std::string, std::string>, std::size_t> runs_;  ///< By backend and device.
};

}  // namespace orrery
