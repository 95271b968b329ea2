#include "app/run/run.hpp"

#include <utility>

#include "app/run/placement.hpp"
#include "app/run/run_loop.hpp"

namespace orrery {
namespace {

/// One attempt at a project: plans it, claims its result, hands it to the run loop or to its study, and records how
/// that ended.
class Run {
public:
    Run(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers, RunTimes earlier)
        : project_(project),
          options_(options),
          plan_(project),
          slot_(clock_.exclude([&] { return project.study ? nullptr : place(plan_, project.compute, options); })),
          sink_(project, plan_, options, watchers, clock_, earlier) {
        clock_.add_opening_of_device(plan_.opening_seconds);
    }

    [[nodiscard]] const RunSink& sink() const { return sink_; }
    [[nodiscard]] double wall_seconds() const { return clock_.wall_seconds(); }

    RunOutcome execute() {
        if (const std::string source = plan_.source();
            !source.empty() && !(options_.allows_source && options_.allows_source(source)))
            throw ConsentNeeded(project_.path, source);
        if (options_.is_kept_in_memory)
            require_memory(plan_.result_bytes, {.memory_key = plan_.demand.disk_key,
                                                .less_memory = "Give an `output`, so that the result goes to a file. " +
                                                               plan_.demand.less_disk});
        if (const auto complete = sink_.open()) return {.attributes = *complete, .was_already_complete = true};
        bool is_complete = false;
        try {
            is_complete = compute();
            if (is_complete && !project_.study) sink_.analyse();
            sink_.drain();
        } catch (const std::bad_alloc&) {
            return sink_.finish(false, "out of memory. " + plan_.demand.less_memory, true);
        } catch (const DeviceError& failure) {
            return sink_.finish(false, failure.what(), true);
        } catch (const ProjectError& failure) {
            RunOutcome outcome = sink_.finish(false, failure.what());
            outcome.reason = failure.reason();
            return outcome;
        } catch (const std::exception& failure) {
            return sink_.finish(false, failure.what());
        }
        return sink_.finish(is_complete, "");
    }

private:
    /// Returns false if the run was stopped.
    bool compute() {
        RunLoop loop(project_, plan_, sink_, clock_, sink_.begin());
        if (!project_.study) return loop.solve(std::move(slot_));
        try {
            project_.study->run(project_, sink_, loop);
            return true;
        } catch (const Interrupted&) {
            return false;
        }
    }

    RunClock clock_;  // First, so that planning is timed.
    const Project& project_;
    const RunOptions& options_;
    Plan plan_;
    Slot slot_;
    RunSink sink_;
};

}  // namespace

RunOutcome run_project(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers) {
    Project current = project;
    RunOptions remaining = options;
    for (RunTimes earlier;;) {
        Run run(current, remaining, watchers, earlier);
        try {
            return run.execute();
        } catch (const StartAgain& again) {
            // The revised problem may need another device or more memory, so it is planned and checked from the start.
            current.problem = current.problem->revised(again.revision);
            earlier = run.sink().times();
            remaining.max_seconds -= run.wall_seconds();
            if (std::filesystem::path output = run.sink().output_path(); !output.empty()) {
                remaining.output = std::move(output);
                remaining.force = true;
                remaining.resume = false;
            }
        }
    }
}

}  // namespace orrery
