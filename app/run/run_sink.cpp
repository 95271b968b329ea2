#include "app/run/run_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <mutex>
#include "app/analysis/analysis.hpp"
#include "app/study/sweep/sweep_layout.hpp"

namespace orrery {

RunSink::RunSink(const Project& project, Plan& plan, const RunOptions& options, std::vector<Watcher*> watchers,
                 RunClock& clock, RunTimes earlier)
    : project_(project),
      plan_(plan),
      options_(options),
      clock_(clock),
      problem_(project.problem),
      attributes_(identity_of(project)),
      writer_(std::move(watchers), clock, project.compute.threads),
      earlier_(earlier) {
    attributes_.backend = plan.choice.device.backend;
    attributes_.device = plan.choice.device.name;
}

std::optional<Attributes> RunSink::open() {
    if (options_.output.empty()) return std::nullopt;
    clock_.exclude([&] { output_.emplace(project_, plan_, options_, attributes_); });
    return output_->complete;
}

std::optional<SavedState> RunSink::begin() {
    writer_.drained().begin(
        output_ ? output_->datasets : plan_.datasets, output_ ? std::move(output_->file) : nullptr,
        project_.study || (project_.tree.find("analysis") != nullptr && writer_.drained().memory() == nullptr));
    std::optional<SavedState> state;
    if (output_ && output_->saved) {
        attributes_.notes = output_->saved->notes;
        record(output_->saved->accepted, "");
        earlier_ = {output_->saved->compute_seconds, output_->saved->startup_seconds};
        set_times(earlier_);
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

void RunSink::analyse() {
    if (project_.tree.find("analysis") == nullptr) return;
    begin_stage("the analysis");
    progress(1, "analysing");
    secure_output();
    const Outlets& outlets = writer_.drained();
    analysis::Source source =
        source_for(project_.tree, project_.parameters, problem_->datasets(project_.compute.precision));
    for (Dataset& dataset : source.datasets)
        dataset.shape[0] = outlets.counts().contains(dataset.name) ? outlets.counts().at(dataset.name) : 0;
    const std::filesystem::path path = output_path();
    std::mutex one_reader;
    source.read = [&](const std::string& name, const Slab& slab) {
        if (options_.stop != nullptr && *options_.stop)
            throw InputError("it was stopped", "Evaluate it on the result.");
        const std::scoped_lock lock(one_reader);
        const MemoryResult* const memory = writer_.drained().memory();
        const Dataset& dataset = dataset_named(datasets(), name);
        return path.empty() ? memory->part(dataset, slab) : read_result_slab(path, dataset, slab);
    };
    const analysis::UseThreads threads;
    orrery::analyse(project_, source, *this);
}

void RunSink::abandon_downloads() {
    try {
        if (const std::exception_ptr failure = writer_.recover()) std::rethrow_exception(failure);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the caller is dealing with that GPU.
    }
}

RunTimes RunSink::times() const {
    return {earlier_.compute_seconds + clock_.compute_seconds(), earlier_.startup_seconds + clock_.startup_seconds()};
}

void RunSink::set_times(const RunTimes& times) {
    attributes_.compute_seconds = times.compute_seconds;
    attributes_.startup_seconds = times.startup_seconds;
}

RunOutcome RunSink::finish(bool is_complete, std::string error, bool machine_failed) {
    writer_.recover();                   // A write can have failed only if the run has, and that error came first.
    attributes_.status = "interrupted";  // `secure_output` may store a note, and the status with it.
    try {
        if (is_complete) writer_.drained().set_minimum_counts({});
        secure_output();
        // The checkpoint is deleted below, so the result must be on disk first.
        if (is_complete && attributes_.compute_seconds > 0) sync();
    } catch (const RunError& failure) {
        if (error.empty()) error = failure.what();
    }
    if (is_complete) attributes_.status = "complete";
    set_times(times());
    const auto fail = [&] {
        attributes_.status = "failed";
        attributes_.notes.push_back("failed: " + error);
    };
    if (!error.empty()) fail();
    try {
        with_file([&](ResultFile& file) { file.finish(attributes_); });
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
    Outlets& outlets = writer_.drained();
    const RunTimes now = times();
    const SavedRun saved{std::move(state),    outlets.counts(),     attributes_.notes, now.compute_seconds,
                         now.startup_seconds, problem_->revision(), accepted_};
    with_file([&](ResultFile& file) {
        file.sync();
        if (!is_sweep(datasets())) write_checkpoint(output_->path, output_->fingerprint, saved);
        outlets.set_minimum_counts(saved.counts);
    });
    set_times(now);
    store_attributes();
}

std::optional<SavedState> RunSink::roll_back() {
    return roll_back_to(output_ ? read_checkpoint(output_->path, output_->fingerprint) : std::nullopt);
}

std::optional<SavedState> RunSink::roll_back_to(std::optional<SavedRun> saved) {
    store_attributes();
    if (saved) writer_.drained().set_minimum_counts(saved->counts);
    for (const Dataset& dataset : datasets())
        commit(dataset.name, saved && saved->counts.contains(dataset.name) ? saved->counts.at(dataset.name) : 0);
    if (!saved) return std::nullopt;
    return std::move(saved->solver);
}

bool RunSink::revise(std::shared_ptr<const Problem> problem, const Refill& fill) {
    plan_.demand = problem->demand(project_.compute.precision);
    plan_.datasets = all_datasets(project_, *problem);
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
    writer_.lay_out(std::move(datasets), std::move(draft), fill);
    for (Watcher* watcher : writer_.watchers()) watcher->progress(progress_);
}

std::filesystem::path RunSink::output_path() const {
    return writer_.has_file() ? resolve_lock_path(output_->path) : std::filesystem::path();
}

void RunSink::write(const std::string& name, std::size_t first, std::span<const std::byte> values) {
    const DatasetPart part{first, values};
    writer_.write(name, {&part, 1});
}

void RunSink::write_parts(const std::string& name, std::span<const DatasetPart> parts) {
    writer_.write(name, parts);
}

void RunSink::write_in_place(const std::string& name, std::size_t first, std::size_t bytes, const FillValues& fill) {
    writer_.write_in_place(name, first, bytes, fill);
}

void RunSink::write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                                std::size_t bytes) {
    writer_.write_from_device(name, first, stream, values, bytes);
}

void RunSink::commit(const std::string& name, std::size_t entries) {
    writer_.commit(name, entries);
}

void RunSink::read(const std::string& name, std::size_t first, std::span<std::byte> values) {
    writer_.drained().read(name, first, values);
}

void RunSink::sync() {
    with_file([](ResultFile& file) { file.sync(); });
}

void RunSink::note(const std::string& text) {
    if (std::ranges::count(attributes_.notes, text) > 0) return;
    attributes_.notes.push_back(text);
    for (Watcher* watcher : writer_.watchers()) watcher->note(text);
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
    for (Watcher* watcher : writer_.watchers())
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

void RunSink::progress(double fraction, const std::string& activity) {
    writer_.throw_if_failed();
    if (!first_fraction_) {
        first_fraction_ = fraction;
        since_first_fraction_.restart();
    }
    progress_ = {std::max(fraction, progress_.fraction), std::nullopt, activity};
    const double gained = progress_.fraction - *first_fraction_, seconds = since_first_fraction_.seconds();
    if (gained > 0 && seconds > 0.5) progress_.seconds_left = seconds * (1 - progress_.fraction) / gained;
    for (Watcher* watcher : writer_.watchers()) watcher->progress(progress_);
}

bool RunSink::is_watched() const {
    return std::ranges::any_of(writer_.watchers(), &Watcher::shows_pictures);
}

void RunSink::picture(const std::string& name, Array values) {
    const auto shared = std::make_shared<const Array>(std::move(values));
    for (Watcher* watcher : writer_.watchers()) watcher->picture(name, shared);
}

void RunSink::with_file(const std::function<void(ResultFile&)>& work) {
    if (!writer_.has_file()) return;
    ResultFile& file = *writer_.drained().file();
    clock_.exclude([&] { work(file); });
}

void RunSink::secure_output() {
    std::vector<std::string> notes;
    with_file([&](ResultFile& file) { notes = output_->secure(file); });
    for (const std::string& text : notes) note(text);
}

void RunSink::store_attributes() {
    with_file([&](ResultFile& file) { file.describe(attributes_); });
}

}  // namespace orrery
