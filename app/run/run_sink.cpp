#include "app/run/run_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "app/study/sweep/sweep_layout.hpp"

namespace orrery {

RunSink::RunSink(const Project& project, Plan& plan, const RunOptions& options, std::vector<Watcher*> watchers,
                 RunClock& clock, double earlier_seconds)
    : project_(project),
      plan_(plan),
      options_(options),
      clock_(clock),
      problem_(project.problem),
      outlets_(std::move(watchers)),
      attributes_(identity_of(project)),
      earlier_seconds_(earlier_seconds) {
    attributes_.backend = plan.choice.device.backend;
    attributes_.device = plan.choice.device.name;
}

std::optional<Attributes> RunSink::open() {
    if (options_.output.empty()) return std::nullopt;
    clock_.exclude([&] { output_.emplace(project_, plan_, options_, attributes_); });
    return output_->complete;
}

std::optional<SavedState> RunSink::begin() {
    outlets_.begin(output_ ? output_->datasets : plan_.datasets, output_ ? std::move(output_->file) : nullptr,
                   project_.study != nullptr);
    std::optional<SavedState> state;
    if (output_ && output_->saved) {
        attributes_.notes = output_->saved->notes;
        record(output_->saved->accepted, "");
        attributes_.compute_seconds = earlier_seconds_ = output_->saved->compute_seconds;
        state = roll_back_to(std::exchange(output_->saved, std::nullopt));
        note(is_sweep(datasets()) ? "resumed with the points that were not done" : "resumed from a checkpoint");
    }
    if (output_ && output_->restarted) note("there was no checkpoint to resume from: started afresh");
    if (!project_.study) note("ran on " + plan_.where_and_why());
    for (const std::string& text : plan_.remarks.notes) note(text);
    for (const std::string& text : plan_.remarks.warnings) warn(text);
    for (const Violation& violation : plan_.remarks.violations) stop_unless_accepted(violation);
    return state;
}

RunOutcome RunSink::finish(bool is_complete, std::string error, bool machine_failed) {
    attributes_.status = "interrupted";  // `secure_output` may store a note, and the status with it.
    try {
        if (is_complete) outlets_.set_minimum_counts({});
        secure_output();
        // The checkpoint is deleted below, so the result must be on disk first.
        if (is_complete && attributes_.compute_seconds > 0) sync();
    } catch (const RunError& failure) {
        if (error.empty()) error = failure.what();
    }
    if (is_complete) attributes_.status = "complete";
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
            store_attributes();
        } catch (const RunError&) {
            error += ". Its status could not be stored either";
        }
    }
    std::error_code ignored;
    if (output_ && attributes_.status == "complete") std::filesystem::remove(checkpoint_path(output_->path), ignored);
    return {attributes_, error, false, problem_, machine_failed, std::nullopt, accepted_};
}

void RunSink::save_checkpoint(SavedState state) {
    secure_output();
    const SavedRun saved{std::move(state),  outlets_.counts(),    attributes_.notes,
                         compute_seconds(), problem_->revision(), accepted_};
    clock_.exclude([&] {
        file()->sync();
        if (!is_sweep(datasets())) write_checkpoint(output_->path, output_->fingerprint, saved);
        outlets_.set_minimum_counts(saved.counts);
    });
    attributes_.compute_seconds = saved.compute_seconds;
    store_attributes();
}

std::optional<SavedState> RunSink::roll_back() {
    return roll_back_to(output_ ? read_checkpoint(output_->path, output_->fingerprint) : std::nullopt);
}

std::optional<SavedState> RunSink::roll_back_to(std::optional<SavedRun> saved) {
    store_attributes();
    if (saved) outlets_.set_minimum_counts(saved->counts);
    for (const Dataset& dataset : datasets())
        commit(dataset.name, saved && saved->counts.contains(dataset.name) ? saved->counts.at(dataset.name) : 0);
    if (!saved) return std::nullopt;
    return std::move(saved->solver);
}

bool RunSink::revise(std::shared_ptr<const Problem> problem, const Refill& fill) {
    plan_.demand = problem->demand(project_.compute.precision);
    plan_.datasets = problem->datasets(project_.compute.precision);
    plan_.result_bytes = bytes_of(plan_.datasets);
    if (options_.is_kept_in_memory) require_memory(plan_.result_bytes, plan_.demand);
    if (output_) require_disk(output_->path, plan_);
    // No checkpoint fits both files. A run that is killed before the next one is saved starts from the beginning.
    const bool had_checkpoint = output_ && std::exchange(attributes_.compute_seconds, 0) > 0;
    if (had_checkpoint) {
        secure_output();
        store_attributes();
        std::filesystem::remove(checkpoint_path(output_->path));
    }
    lay_out(plan_.datasets, fill);
    problem_ = std::move(problem);
    return had_checkpoint;
}

void RunSink::lay_out(std::vector<Dataset> datasets, const Refill& fill) {
    secure_output();
    auto draft =
        output_ ? ResultFile::create_temporary(output_->path, project_.text, datasets, attributes_, project_.arrays)
                : nullptr;
    outlets_.lay_out(std::move(datasets), std::move(draft), fill);
    for (Watcher* watcher : outlets_.watchers()) watcher->progress(progress_);
}

std::filesystem::path RunSink::output_path() const {
    return file() != nullptr ? resolve_lock_path(output_->path) : std::filesystem::path();
}

void RunSink::write(const std::string& name, std::size_t first, std::span<const std::byte> values) {
    clock_.exclude([&] { outlets_.write(name, first, values); });
}

void RunSink::write_parts(const std::string& name, std::span<const DatasetPart> parts) {
    clock_.exclude([&] { outlets_.write_parts(name, parts); });
}

void RunSink::commit(const std::string& name, std::size_t entries) {
    clock_.exclude([&] { outlets_.commit(name, entries); });
}

void RunSink::read(const std::string& name, std::size_t first, std::span<std::byte> values) {
    outlets_.read(name, first, values);
}

void RunSink::sync() {
    if (file() != nullptr) clock_.exclude([&] { file()->sync(); });
}

void RunSink::note(const std::string& text) {
    if (std::ranges::count(attributes_.notes, text) > 0) return;
    attributes_.notes.push_back(text);
    for (Watcher* watcher : outlets_.watchers()) watcher->note(text);
    // Storing rewrites all notes, which would take quadratic time. A checkpoint or the end stores those skipped here.
    if (attributes_.notes.size() < 32 || std::has_single_bit(attributes_.notes.size())) store_attributes();
}

void RunSink::warn(const std::string& text) {
    note(std::string(warning_prefix) + text);
}

void RunSink::stop_unless_accepted(const Violation& violation) {
    if (!project_.compute.accept.contains(violation.check)) throw ProjectError(error_of(violation, project_));
    const bool is_new = accepted_.add(violation);
    attributes_.accepted = accepted_.lines();
    if (!is_new) return;  // A checkpoint or the end stores the worst case.
    for (Watcher* watcher : outlets_.watchers())
        watcher->note(
            fmt::format("{}{}: {}: {}", accepted_prefix, name_of(violation.check), violation.key, violation.cause));
    store_attributes();
}

void RunSink::record(const Accepted& accepted, const std::string& context) {
    accepted_.merge(accepted, context);
    const std::size_t before = std::exchange(attributes_.accepted, accepted_.lines()).size();
    if (attributes_.accepted.size() > before) store_attributes();
}

void RunSink::credit(const std::string& backend, const std::string& device) {
    attributes_.backend = backend;
    attributes_.device = device;
    store_attributes();
}

void RunSink::credit_cpu() {
    std::erase(attributes_.notes, "ran on " + plan_.where_and_why());
    credit("cpu", describe_cpu().name);
}

void RunSink::progress(double fraction, const std::string& activity) {
    if (!first_fraction_) {
        first_fraction_ = fraction;
        since_first_fraction_.restart();
    }
    progress_ = {std::max(fraction, progress_.fraction), std::nullopt, activity};
    const double gained = progress_.fraction - *first_fraction_, seconds = since_first_fraction_.seconds();
    if (gained > 0 && seconds > 0.5) progress_.seconds_left = seconds * (1 - progress_.fraction) / gained;
    for (Watcher* watcher : outlets_.watchers()) watcher->progress(progress_);
}

bool RunSink::is_watched() const {
    return std::ranges::any_of(outlets_.watchers(), &Watcher::shows_pictures);
}

void RunSink::picture(const std::string& name, Array values) {
    const auto shared = std::make_shared<const Array>(std::move(values));
    for (Watcher* watcher : outlets_.watchers()) watcher->picture(name, shared);
}

void RunSink::secure_output() {
    if (file() == nullptr) return;
    for (const std::string& text : clock_.exclude([&] { return output_->secure(*file()); })) note(text);
}

void RunSink::store_attributes() {
    if (file() != nullptr) clock_.exclude([&] { file()->describe(attributes_); });
}

}  // namespace orrery
