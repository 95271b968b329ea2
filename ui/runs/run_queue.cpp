#include "ui/runs/run_queue.hpp"

#include "compute/system/large_allocations.hpp"
#include "compute/system/machine.hpp"
#include "ui/background_worker.hpp"
#include "ui/runs/run_files.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

RunQueue::RunQueue() {
    ticks_.setInterval(40);
    connect(&ticks_, &QTimer::timeout, this, &RunQueue::forward_updates);
}

void RunQueue::add(Job job) {
    if (job.is_live) std::erase_if(waiting_, [](const Job& other) { return other.is_live; });
    if (job.is_live && current_ && current_->is_live) stop_ = true;
    waiting_.push_back(std::move(job));
    start_next();
}

std::vector<std::filesystem::path> RunQueue::outputs() const {
    std::vector<std::filesystem::path> paths;
    if (const Job* job = current()) paths.push_back(job->output);
    for (const Job& job : waiting_) paths.push_back(job.output);
    return paths;
}

void RunQueue::set_paused(bool paused) {
    pause_ = paused && current_;
    Q_EMIT changed();
}

void RunQueue::stop() {
    stop_ = true;
}

void RunQueue::stop_all() {
    waiting_.clear();
    stop();
    Q_EMIT changed();
}

void RunQueue::cancel(const std::filesystem::path& output) {
    std::erase_if(waiting_, [&](const Job& job) { return job.output == output; });
    Q_EMIT changed();
}

void RunQueue::abandon() {
    is_abandoned_ = true;
    stop_all();
}

void RunQueue::start_next() {
    if (!current_ && !waiting_.empty()) {
        current_ = std::move(waiting_.front());
        waiting_.pop_front();
        // Another process may have taken the output's name while the job waited.
        if (std::error_code absent; !current_->resumes && std::filesystem::exists(current_->output, absent))
            current_->output = next_run_path(current_->output.parent_path(), current_->is_live, outputs());
        stop_ = is_abandoned_ = false;
        live_ = std::make_unique<LiveRun>(current_->output);
        ticks_.start();
        Q_EMIT began(*current_);
        worker_ = std::jthread([this, job = *current_] {
            const RunOutcome outcome = run(job, *live_);
            release_free_memory();
            post(this, [this, outcome] { finish(outcome); });
        });
    }
    Q_EMIT changed();
}

RunOutcome RunQueue::run(const Job& job, LiveRun& live) {
    const std::filesystem::path folder = job.output.parent_path();
    std::error_code error;
    bool made_folder = false;
    try {
        if (!std::filesystem::is_directory(job.draft.path.parent_path(), error))
            throw InputError("the project's folder has been moved or deleted",
                             "Open the project where it is now, or use Save as.", {job.draft.path.parent_path()});
        const Project project(job.draft.text, job.draft.path, job.draft.overrides);
        made_folder = !job.resumes && std::filesystem::create_directory(folder, error);
        if (error)
            throw InputError("the folder for the runs cannot be created: " + error.message(),
                             "Save the project in a folder that you can write to.", {folder});
        live.describe(project.text);
        return run_project(project,
                           {.output = job.output,
                            .resume = job.resumes,
                            .checkpoints = !job.is_live,
                            .stop = &stop_,
                            .pause = &pause_,
                            .allows_source = job.allows_source},
                           {&live});
    } catch (const std::exception& refusal) {
        if (const auto* asking = dynamic_cast<const ConsentNeeded*>(&refusal)) untrusted_source_ = *asking->source;
        if (made_folder) std::filesystem::remove(folder, error);
        RunOutcome outcome{.attributes = {.status = ""}, .error = refusal.what()};
        if (const auto* reason = dynamic_cast<const InputError*>(&refusal)) outcome.reason = *reason;
        return outcome;
    }
}

void RunQueue::forward_updates() {
    if (is_abandoned_) return;
    const LiveRun::Update update = live_->take_update();
    for (const std::string& note : update.notes) Q_EMIT noted(qt(note));
    if (update.result) Q_EMIT grew(update.result);
    Q_EMIT advanced(update.progress);
}

void RunQueue::finish(const RunOutcome& outcome) {
    ticks_.stop();
    worker_.join();
    forward_updates();
    live_.reset();
    pause_ = false;
    const Job job = *std::exchange(current_, std::nullopt);
    const std::string source = std::exchange(untrusted_source_, {});
    if (!is_abandoned_) Q_EMIT ended(job, source.empty() ? outcome : RunOutcome{.attributes = outcome.attributes});
    if (!is_abandoned_ && !source.empty()) Q_EMIT needs_consent(job, source);
    start_next();
}

}  // namespace orrery::ui
