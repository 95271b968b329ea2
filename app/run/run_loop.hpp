#pragma once

#include <optional>

#include "app/run/run_sink.hpp"
#include "compute/device/slot.hpp"
#include "models/solver.hpp"

namespace orrery {

/// The one loop that drives every model's `Solver`. Pacing, pausing, stopping, checkpoints, live pictures, handing over
/// to a revised problem and recovery from a failed GPU are all here.
class RunLoop {
public:
    /// It refers to its arguments. `saved` is the state to resume from.
    RunLoop(const Project& project, const Plan& plan, RunSink& sink, RunClock& clock, std::optional<SavedState> saved);

    /// Solves the sink's problem on the planned device, whose slot it is given. Returns false if the run was stopped.
    /// After a GPU failure it continues from the last checkpoint: with smaller batches if memory ran out, and otherwise
    /// on the CPU if the backend is `auto`.
    bool solve(Slot slot);

    /// Loads the state to resume from, if there is one, and returns whether there was. Studies use this and `poll`.
    bool load(const VisitState& state);

    /// Waits while the run is paused, and saves `state` if a checkpoint is due. If the run is to stop, it saves `state`
    /// and throws `Interrupted`. The time limit applies only if `may_time_out`: a chain of runs with a very short
    /// limit must still make progress.
    void poll(const VisitState& state, bool may_time_out);

private:
    bool solve_on_gpu();
    bool solve_on_cpu();
    bool solve_on(const Target& target);
    bool solve_with_revisions(const Target& target);
    bool advance_to_end(Solver& solver);

    void report_times();
    void save(const VisitState& state);
    void show(Solver& solver);
    void wait_while_paused();

    const ComputeOptions& compute_;
    const Plan& plan_;
    const RunOptions& options_;
    RunSink& sink_;
    RunClock& clock_;
    std::optional<SavedState> saved_;
    bool is_resumed_, may_time_out_ = false;
    Stopwatch since_checkpoint_, since_picture_;
    double picture_seconds_ = 0;  ///< What the last `show` took.
};

}  // namespace orrery
