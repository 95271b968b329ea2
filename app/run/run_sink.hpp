#pragma once

#include <optional>

#include "app/run/outlets.hpp"
#include "app/run/output.hpp"
#include "app/run/run_clock.hpp"
#include "app/study/study.hpp"

namespace orrery {

/// A run's result. It passes what a solver or a study produces to the result file and the watchers, keeps the
/// attributes and notes, and stores checkpoints.
class RunSink : public StudySink {
public:
    /// It refers to its arguments, and updates `plan` if the problem is revised. `earlier_seconds` is the compute time
    /// of attempts that were started again.
    RunSink(const Project& project, Plan& plan, const RunOptions& options, std::vector<Watcher*> watchers,
            RunClock& clock, double earlier_seconds);

    /// Claims the result file, if the run has one; see `Output`. Returns the attributes of a result that is already
    /// complete.
    std::optional<Attributes> open();

    /// Declares the datasets, and records the plan's remarks. Returns the state to resume from, if there is one.
    std::optional<SavedState> begin();

    /// Stores the final status. `error` is empty unless the run failed.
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
    [[nodiscard]] double compute_seconds() const { return earlier_seconds_ + clock_.compute_seconds(); }

    /// Where the result file is now. Empty if there is none.
    [[nodiscard]] std::filesystem::path output_path() const;

    /// Whether a watcher shows live pictures.
    [[nodiscard]] bool is_watched() const;

    /// After a pause, which would distort the estimate of the time left.
    void reset_time_estimate() { first_fraction_.reset(); }

    void write(const std::string& name, std::size_t first, std::span<const std::byte> values) override;
    void write_parts(const std::string& name, std::span<const DatasetPart> parts) override;
    void commit(const std::string& name, std::size_t entries) override;
    void read(const std::string& name, std::size_t first, std::span<std::byte> values) override;
    void note(const std::string& text) override;
    void warn(const std::string& text) override;
    void stop_unless_accepted(const Violation& violation) override;
    void begin_stage(const std::string& name) override { clock_.begin_stage(name); }
    void credit_cpu() override;
    void picture(const std::string& name, Array values) override;

    [[nodiscard]] const RunOptions& options() const override { return options_; }
    [[nodiscard]] const std::vector<Dataset>& datasets() const override { return outlets_.datasets(); }
    void lay_out(std::vector<Dataset> datasets, const Refill& fill) override;
    void sync() override;
    void record(const Accepted& accepted, const std::string& context) override;
    void credit(const std::string& backend, const std::string& device) override;
    void progress(double fraction, const std::string& activity) override;

private:
    [[nodiscard]] ResultFile* file() const { return outlets_.file(); }
    void secure_output();
    void store_attributes();
    std::optional<SavedState> roll_back_to(std::optional<SavedRun> saved);

    const Project& project_;
    Plan& plan_;
    const RunOptions& options_;
    RunClock& clock_;
    std::shared_ptr<const Problem> problem_;
    Outlets outlets_;
    Attributes attributes_;
    Accepted accepted_;
    std::optional<Output> output_;
    double earlier_seconds_;

    Progress progress_;
    std::optional<double> first_fraction_;  ///< The time left is extrapolated from the progress since then.
    Stopwatch since_first_fraction_;
};

}  // namespace orrery
