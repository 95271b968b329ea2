#pragma once

#include <optional>

#include "app/run/output.hpp"
#include "app/run/result_writer.hpp"
#include "app/run/run_clock.hpp"
#include "app/study/study.hpp"

namespace orrery {

/// A run's result. It passes what a solver or a study produces to the result file and the watchers, keeps the
/// attributes and notes, and stores checkpoints.
class RunSink : public StudySink {
public:
    /// It refers to its arguments, and updates `plan` if the problem is revised. `earlier` has the times
    /// of attempts that were started again.
    RunSink(const Project& project, Plan& plan, const RunOptions& options, std::vector<Watcher*> watchers,
            RunClock& clock, RunTimes earlier);

    /// Claims the result file, if the run has one; see `Output`. Returns the attributes of a result that is already
    /// complete.
    std::optional<Attributes> open();

    /// Declares the datasets, and records the plan's remarks. Returns the state to resume from, if there is one.
    std::optional<SavedState> begin();

    /// Adds the datasets of `[analysis]` to a run that is complete.
    void analyse();

    /// Waits until all is written, and throws the error of a write that failed.
    void drain() { writer_.drained(); }

    /// After a GPU has failed, and before `roll_back`: gives up the values that were still to come from it.
    void abandon_downloads();

    /// Stores the final status. `error` is empty unless the run failed; if it is empty, call `drain` first.
    RunOutcome finish(bool is_complete, std::string error, bool machine_failed = false);

    [[nodiscard]] bool keeps_checkpoints() const { return output_ && options_.checkpoints; }

    /// Everything written so far is on disk before the checkpoint is.
    void save_checkpoint(SavedState state);

    /// Takes the result back to its last checkpoint and returns that state, or to the beginning if there is none.
    std::optional<SavedState> roll_back();

    /// Replaces the result with one for the revised problem, which `fill` writes. Returns whether that has invalidated
    /// a checkpoint.
    bool revise(std::shared_ptr<const Problem> problem, const Refill& fill);

    [[nodiscard]] const std::shared_ptr<const Problem>& problem() const { return problem_; }
    [[nodiscard]] RunTimes times() const;

    /// How long writing results has held up the run's thread.
    [[nodiscard]] double writing_seconds() const { return writer_.seconds(); }

    /// Where the result file is now. Empty if there is none.
    [[nodiscard]] std::filesystem::path output_path() const;

    /// Whether a watcher shows live pictures.
    [[nodiscard]] bool is_watched() const;

    /// After a pause, which would distort the estimate of the time left.
    void reset_time_estimate() { first_fraction_.reset(); }

    void write(const std::string& name, std::size_t first, std::span<const std::byte> values) override;
    void write_parts(const std::string& name, std::span<const DatasetPart> parts) override;
    void write_in_place(const std::string& name, std::size_t first, std::size_t bytes, const FillValues& fill) override;
    void write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                           std::size_t bytes) override;
    void commit(const std::string& name, std::size_t entries) override;
    void read(const std::string& name, std::size_t first, std::span<std::byte> values) override;
    void note(const std::string& text) override;
    void warn(const std::string& text) override;
    void stop_unless_accepted(const Violation& violation) override;
    void begin_stage(const std::string& name) override { clock_.begin_stage(name); }
    void picture(const std::string& name, Array values) override;

    [[nodiscard]] const RunOptions& options() const override { return options_; }
    [[nodiscard]] const std::vector<Dataset>& datasets() const override { return writer_.datasets(); }
    void lay_out(std::vector<Dataset> datasets, const Refill& fill) override;
    void sync() override;
    void record(const Accepted& accepted, const std::string& context) override;
    void credit(const std::string& backend, const std::string& device) override;
    void progress(double fraction, const std::string& activity) override;

private:
    /// Calls `work` with the result file, if there is one, once all is written to it.
    void with_file(const std::function<void(ResultFile&)>& work);
    void set_times(const RunTimes& times);
    void secure_output();
    void store_attributes();
    std::optional<SavedState> roll_back_to(std::optional<SavedRun> saved);

    const Project& project_;
    Plan& plan_;
    const RunOptions& options_;
    RunClock& clock_;
    std::shared_ptr<const Problem> problem_;
    Attributes attributes_;
    Accepted accepted_;
    std::optional<Output> output_;
    ResultWriter writer_;  // After `output_`, whose lock must outlast the last write.
    RunTimes earlier_;

    Progress progress_;
    std::optional<double> first_fraction_;  ///< The time left is extrapolated from the progress since then.
    Stopwatch since_first_fraction_;
};

}  // namespace orrery
