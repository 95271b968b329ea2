#pragma once

#include <QTimer>
#include <deque>
#include <thread>

#include "app/run/run.hpp"
#include "ui/runs/live_run.hpp"
#include "ui/setup/checker.hpp"

namespace orrery::ui {

struct Job {
    Draft draft;
    std::filesystem::path output;
    bool is_live = false;  ///< The next Live job cancels it.
    bool resumes = false;
    std::function<bool(const std::string&)> allows_source;
    Value settings;  ///< Labels the job until it has a file. May be absent.
};

/// Runs jobs one at a time on a worker thread.
class RunQueue : public QObject {
    Q_OBJECT

public:
    RunQueue();

    /// Stops the run, and waits until its result is closed.
    ~RunQueue() override { stop_ = true; }

    void add(Job job);

    /// Null if no job is running.
    [[nodiscard]] const Job* current() const { return current_ && !is_abandoned_ ? &*current_ : nullptr; }
    [[nodiscard]] const std::deque<Job>& waiting() const { return waiting_; }
    [[nodiscard]] std::vector<std::filesystem::path> outputs() const;
    [[nodiscard]] bool is_idle() const { return !current_; }

    [[nodiscard]] bool is_paused() const { return pause_; }
    void set_paused(bool paused);

    /// The current run keeps what it has computed, and the next job starts.
    void stop();
    void stop_all();

    /// Cancels a waiting job.
    void cancel(const std::filesystem::path& output);

    /// Stops all jobs, and emits no more signals about them.
    void abandon();

Q_SIGNALS:
    void changed();
    void began(const Job& job);
    void advanced(const Progress& progress);
    void grew(const std::shared_ptr<const Result>& result);
    void noted(const QString& text);

    /// A refused run has an empty status. It has an error, unless it only needs consent.
    void ended(const Job& job, const RunOutcome& outcome);

    /// Emitted after `ended`, if the job was refused because of this source code.
    void needs_consent(const Job& job, const std::string& source);

private:
    void start_next();
    RunOutcome run(const Job& job, LiveRun& live);
    void forward_updates();
    void finish(const RunOutcome& outcome);

    std::deque<Job> waiting_;
    std::optional<Job> current_;
    bool is_abandoned_ = false;
    std::string untrusted_source_;  ///< Set by the worker.
    std::unique_ptr<LiveRun> live_;
    QTimer ticks_;
    std::atomic<bool> stop_ = false, pause_ = false;
    std::jthread worker_;
};

}  // namespace orrery::ui
