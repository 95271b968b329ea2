#include "app/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

#include "app/run/output.hpp"
#include "app/run/placement.hpp"
#include "app/run/stage_clock.hpp"
#include "app/study/study.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery {
namespace {

Attributes fresh_attributes(const Project& project, const Plan& plan) {
    Attributes attributes = identity_of(project);
    attributes.backend = plan.choice.device.backend;
    attributes.device = plan.choice.device.name;
    return attributes;
}

/// Passes what a solver or a study publishes on to the result file and the watchers, and tells it when to stop.
class Run : public StudySink {
public:
    Run(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers,
        double earlier_seconds)
        : project_(project),
          problem_(project.problem),
          options_(options),
          outlets_(watchers),
          plan_(project),
          slot_(off_the_clock([&] { return project.study ? nullptr : place(plan_, project.compute, options); })),
          attributes_(fresh_attributes(project, plan_)),
          earlier_seconds_(earlier_seconds) {}

    RunOutcome execute() {
        if (const std::string source = plan_.source();
            !source.empty() && !(options_.allows_source && options_.allows_source(source)))
            throw ConsentNeeded(project_.path, source);
        if (options_.is_kept_in_memory)
            require_memory(plan_.result_bytes, {.memory_key = plan_.demand.disk_key,
                                                .less_memory = "Give an `output`, so that the result goes to a file. " +
                                                               plan_.demand.less_disk});
        if (!options_.output.empty()) {
            const Output& output =
                off_the_clock([&]() -> Output& { return output_.emplace(project_, plan_, options_, attributes_); });
            if (output.complete) return {.attributes = *output.complete, .was_already_complete = true};
        }
        std::string error;
        try {
            outlets_.begin(output_ ? output_->datasets : plan_.datasets, output_ ? std::move(output_->file) : nullptr,
                           project_.study != nullptr);
            const bool is_complete = solve_with_fall_back();
            if (is_complete) outlets_.uphold({});
            attributes_.status = is_complete ? "complete" : "interrupted";
        } catch (const std::bad_alloc&) {
            return finish("out of memory. " + plan_.demand.less_memory, true);
        } catch (const DeviceError& failure) {
            return finish(failure.what(), true);
        } catch (const ProjectError& failure) {
            RunOutcome outcome = finish(failure.what());
            outcome.reason = failure.reason();
            return outcome;
        } catch (const std::exception& failure) {
            error = failure.what();
        }
        return finish(error);
    }

    [[nodiscard]] bool has_output() const { return file() != nullptr; }
    [[nodiscard]] std::filesystem::path output_path() const { return present_path(output_->path); }
    [[nodiscard]] double seconds() const { return clock_.seconds(); }
    [[nodiscard]] double compute_seconds() const { return earlier_seconds_ + own_seconds(); }

    void write(const std::string& name, std::size_t first, std::span<const std::byte> values) override {
        off_the_clock([&] { outlets_.write(name, first, values); });
    }

    void write_parts(const std::string& name, std::span<const DatasetPart> parts) override {
        off_the_clock([&] { outlets_.write_parts(name, parts); });
    }

    void commit(const std::string& name, std::size_t entries) override {
        off_the_clock([&] { outlets_.commit(name, entries); });
    }

    void read(const std::string& name, std::size_t first, std::span<std::byte> values) override {
        outlets_.read(name, first, values);
    }

    [[nodiscard]] const RunOptions& options() const override { return options_; }
    [[nodiscard]] const std::vector<Dataset>& datasets() const override { return outlets_.datasets(); }

    void lay_out(std::vector<Dataset> datasets, const Refill& fill) override {
        secure_output();
        auto draft =
            output_ ? ResultFile::draft(output_->path, project_.text, datasets, attributes_, project_.arrays) : nullptr;
        outlets_.lay_out(std::move(datasets), std::move(draft), fill);
        for (Watcher* watcher : outlets_.watchers()) watcher->progress(progress_);
    }

    void revise(const std::vector<double>& revision, const Refill& fill,
                const std::function<Checkpoint()>& checkpoint) override {
        const std::shared_ptr<const Problem> revised = problem_->revised(revision);
        plan_.demand = revised->demand(project_.compute.precision);
        plan_.datasets = revised->datasets(project_.compute.precision);
        plan_.result_bytes = bytes_of(plan_.datasets);
        if (options_.is_kept_in_memory) require_memory(plan_.result_bytes, plan_.demand);
        if (output_) require_disk(output_->path, plan_);
        // No checkpoint fits both files. A run that is killed between the two starts afresh.
        const bool had_checkpoint = output_ && std::exchange(attributes_.compute_seconds, 0) > 0;
        if (had_checkpoint) {
            secure_output();
            describe();
            std::filesystem::remove(checkpoint_path(output_->path));
        }
        lay_out(plan_.datasets, fill);
        problem_ = revised;
        if (had_checkpoint) keep(checkpoint());
    }

    void sync() override {
        if (file() != nullptr) off_the_clock([&] { file()->sync(); });
    }

    void stop_unless_accepted(const Violation& violation) override {
        if (!project_.compute.accept.contains(violation.check)) throw ProjectError(error_of(violation, project_));
        const bool is_new = accepted_.add(violation);
        attributes_.accepted = accepted_.lines();
        if (!is_new) return;  // A checkpoint or the end stores the worst.
        for (Watcher* watcher : outlets_.watchers())
            watcher->note(
                fmt::format("{}{}: {}: {}", accepted_prefix, name_of(violation.check), violation.key, violation.cause));
        describe();
    }

    void record(const Accepted& accepted, const std::string& context) override {
        accepted_.merge(accepted, context);
        const std::size_t before = std::exchange(attributes_.accepted, accepted_.lines()).size();
        if (attributes_.accepted.size() > before) describe();
    }

    void credit(const std::string& backend, const std::string& device) override {
        attributes_.backend = backend;
        attributes_.device = device;
        describe();
    }

    void note(const std::string& text) override {
        if (std::ranges::count(attributes_.notes, text) > 0) return;
        attributes_.notes.push_back(text);
        for (Watcher* watcher : outlets_.watchers()) watcher->note(text);
        // Each storing writes them all. Those that this passes over are stored by a checkpoint, or at the end.
        if (attributes_.notes.size() < 32 || std::has_single_bit(attributes_.notes.size())) describe();
    }

    void warn(const std::string& text) override { note(std::string(warning_prefix) + text); }

    void begin_stage(const std::string& name) override { stages_.begin(name, own_seconds()); }

    void credit_cpu() override {
        std::erase(attributes_.notes, "ran on " + plan_.where_and_why());
        credit("cpu", describe_cpu().name);
    }

    void progress(double fraction, const std::string& activity) override {
        if (!first_fraction_) {
            first_fraction_ = fraction;
            since_first_progress_.restart();
        }
        progress_ = {std::max(fraction, progress_.fraction), std::nullopt, activity};
        const double gained = progress_.fraction - *first_fraction_, seconds = since_first_progress_.seconds();
        if (gained > 0 && seconds > 0.5) progress_.seconds_left = seconds * (1 - progress_.fraction) / gained;
        for (Watcher* watcher : outlets_.watchers()) watcher->progress(progress_);
    }

    [[nodiscard]] bool is_watched() const override {
        return std::ranges::any_of(outlets_.watchers(), &Watcher::shows_pictures);
    }

    bool wants_picture() override {
        // At screen rate, but never for more than a fortieth of the run's time.
        if (since_picture_.seconds() < std::max(0.03, 40 * picture_seconds_)) return false;
        since_picture_.restart();
        making_picture_ = true;
        return is_watched();
    }

    void picture(const std::string& name, Array values) override {
        const auto shared = std::make_shared<const Array>(std::move(values));
        for (Watcher* watcher : outlets_.watchers()) watcher->picture(name, shared);
        if (std::exchange(making_picture_, false)) picture_seconds_ = since_picture_.seconds();
    }

    Request poll() override {
        wait_while_paused();
        // At least one turn, so that a chain of runs with a time limit shorter than their start-up still ends.
        const bool out_of_time = first_fraction_ && clock_.seconds() >= options_.max_seconds;
        if (out_of_time || is_raised(options_.stop)) return Request::checkpoint_and_stop;
        return file() != nullptr && options_.checkpoints &&
                       since_checkpoint_.seconds() >= project_.compute.checkpoint_seconds
                   ? Request::checkpoint
                   : Request::go_on;
    }

    void keep(Checkpoint checkpoint) override {
        if (!output_ || !options_.checkpoints) return;
        secure_output();
        const SavedRun saved{std::move(checkpoint), outlets_.counts(),    attributes_.notes,
                             compute_seconds(),     problem_->revision(), accepted_};
        off_the_clock([&] {
            file()->sync();
            if (!is_sweep(datasets())) write_checkpoint(output_->path, output_->fingerprint, saved);
            outlets_.uphold(saved.counts);
        });
        attributes_.compute_seconds = saved.compute_seconds;
        describe();
        since_checkpoint_.restart();
    }

private:
    /// Writing the result does not count as computing.
    template <class Work>
    std::invoke_result_t<Work> off_the_clock(Work work) {
        struct Timer {
            double& total;
            Stopwatch clock;
            ~Timer() { total += clock.seconds(); }
        } const timer{seconds_off_the_clock_};
        return work();
    }

    [[nodiscard]] ResultFile* file() const { return outlets_.file(); }
    [[nodiscard]] double own_seconds() const { return clock_.seconds() - seconds_off_the_clock_; }

    static bool is_raised(const std::atomic<bool>* flag) { return flag != nullptr && *flag; }

    void wait_while_paused() {
        if (!is_raised(options_.pause)) return;
        off_the_clock([&] {
            while (is_raised(options_.pause) && !is_raised(options_.stop))
                std::this_thread::sleep_for(std::chrono::milliseconds(20));
        });
        first_fraction_.reset();  // The time left is estimated anew.
    }

    void secure_output() {
        if (file() == nullptr) return;
        for (const std::string& text : off_the_clock([&] { return output_->secure(*file()); })) note(text);
    }

    void describe() {
        if (file() != nullptr) off_the_clock([&] { file()->describe(attributes_); });
    }

    void go_back_to(const std::optional<SavedRun>& saved) {
        describe();
        if (saved) outlets_.uphold(saved->counts);
        for (const Dataset& dataset : datasets())
            commit(dataset.name, saved && saved->counts.contains(dataset.name) ? saved->counts.at(dataset.name) : 0);
    }

    bool solve_with_fall_back() {
        std::optional<SavedRun> saved = output_ ? std::move(output_->saved) : std::nullopt;
        if (saved) {
            attributes_.notes = saved->notes;
            record(saved->accepted, "");
            attributes_.compute_seconds = earlier_seconds_ = saved->compute_seconds;
            go_back_to(saved);
            note(is_sweep(datasets()) ? "resumed with the points that were not done" : "resumed from a checkpoint");
        }
        if (output_ && output_->restarted) note("there was no checkpoint to resume from: started afresh");
        if (!project_.study) note("ran on " + plan_.where_and_why());
        for (const std::string& text : plan_.remarks.notes) note(text);
        for (const std::string& text : plan_.remarks.warnings) warn(text);
        for (const Violation& violation : plan_.remarks.violations) stop_unless_accepted(violation);
        if (project_.study) return project_.study->conduct(project_, *this, saved ? &saved->solver : nullptr);
        begin_stage("solving");
        if (plan_.on_cpu()) return solve_on_cpu(saved);
        try {
            return solve_on_device(saved);
        } catch (const DeviceError& error) {
            if (project_.compute.backend != "auto" || std::ranges::count(plan_.demand.backends, "cpu") == 0) throw;
            require_memory(plan_.demand.cpu_bytes, plan_.demand);
            slot_.reset();
            const std::string failed = std::exchange(attributes_.backend, "cpu");
            attributes_.device = describe_cpu().name;
            saved = last_checkpoint();
            warn(fmt::format("{} failed ({}); ran on the CPU", failed, error.what()));
            return solve_on_cpu(saved);
        }
    }

    /// The result goes back to it.
    std::optional<SavedRun> last_checkpoint() {
        auto saved = output_ ? read_checkpoint(output_->path, output_->fingerprint) : std::nullopt;
        go_back_to(saved);
        return saved;
    }

    bool solve(const Target& target, const std::optional<SavedRun>& saved) {
        bool finished = false;
        const std::shared_ptr<const Problem> problem = problem_;  // Which `revise` replaces.
        cpu::with_threads(project_.compute.threads,
                          [&] { finished = problem->solve(target, *this, saved ? &saved->solver : nullptr); });
        if (!options_.verbose) return finished;
        for (const auto& [name, seconds] : stages_.stages(own_seconds()))
            note(name + " took " + format_duration(seconds));
        return finished;
    }

    bool solve_on_cpu(const std::optional<SavedRun>& saved) {
        if (options_.verbose) note(fmt::format("used {} of {}", project_.compute.threads, describe_cpu().driver));
        return solve(plan_.target_on(describe_cpu(), project_.compute), saved);
    }

    /// A device may have less room than it said, as when another program has taken some.
    bool solve_on_device(std::optional<SavedRun>& saved) {
        for (std::size_t most_bytes = options_.device_bytes;; saved = last_checkpoint()) {
            const Lease lease(plan_, project_.compute, options_, *this, most_bytes);
            try {
                const bool finished = solve(lease.target(), saved);
                lease.report();
                return finished;
            } catch (const DeviceMemoryError&) {
                if (lease.target().memory_bytes <= std::max<std::size_t>(plan_.request.least_memory, 1)) throw;
                most_bytes = std::max(lease.target().memory_bytes / 4, plan_.request.least_memory);
                lease.target().stream->empty_pool();
                note("the device ran short of memory: went on with smaller batches");
            }
        }
    }

    RunOutcome finish(std::string error, bool machine_failed = false) {
        std::string status = std::exchange(attributes_.status, "interrupted");  // A note must not store it yet.
        try {
            secure_output();
            // The checkpoint goes once the result is complete, which must then be on the disk.
            if (status == "complete" && attributes_.compute_seconds > 0) sync();
        } catch (const RunError& failure) {
            if (error.empty()) error = failure.what();
        }
        attributes_.status = std::move(status);
        attributes_.compute_seconds = compute_seconds();
        const auto fail = [&] {
            attributes_.status = "failed";
            attributes_.notes.push_back("failed: " + error);
        };
        if (!error.empty()) fail();
        try {
            if (file() != nullptr) file()->finish(attributes_);
        } catch (const RunError& failure) {
            if (error.empty()) {
                error = failure.what();
                fail();
            }
            try {
                describe();
            } catch (const RunError&) {
                error += ". Its status could not be stored either";
            }
        }
        std::error_code ignored;
        if (output_ && attributes_.status == "complete")
            std::filesystem::remove(checkpoint_path(output_->path), ignored);
        return {attributes_, error, false, problem_, machine_failed, std::nullopt, accepted_};
    }

    Stopwatch clock_;  // First: planning counts.
    double seconds_off_the_clock_ = 0;
    StageClock stages_;
    const Project& project_;
    std::shared_ptr<const Problem> problem_;
    const RunOptions& options_;
    Outlets outlets_;
    Plan plan_;
    Slot slot_;
    Attributes attributes_;
    Accepted accepted_;
    std::optional<Output> output_;

    double earlier_seconds_ = 0, picture_seconds_ = 0;
    Stopwatch since_checkpoint_, since_picture_, since_first_progress_;
    bool making_picture_ = false;
    std::optional<double> first_fraction_;
    Progress progress_;
};

}  // namespace

RunOutcome run_project(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers) {
    Project current = project;
    RunOptions left = options;
    for (double compute_seconds = 0;;) {
        Run run(current, left, watchers, compute_seconds);
        try {
            return run.execute();
        } catch (const StartAgain& again) {
            current.problem = current.problem->revised(again.revision);
            compute_seconds = run.compute_seconds();
            left.max_seconds -= run.seconds();
            if (run.has_output()) {
                left.output = run.output_path();
                left.force = true;
                left.resume = false;
            }
        }
    }
}

}  // namespace orrery
