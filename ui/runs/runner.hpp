#pragma once

#include <QObject>
#include <QTimer>
#include <thread>

#include "app/run/run.hpp"
#include "ui/setup/checker.hpp"

namespace orrery::ui {

/// Runs one draft at a time on a thread of its own, into the next free `NAME.runs/N.h5` beside the project.
class Runner : public QObject {
    Q_OBJECT

public:
    Runner();

    /// Stops the run, and waits until its result is closed.
    ~Runner() override { stop(); }

    [[nodiscard]] bool is_running() const { return running_; }
    void start(const Draft& draft);
    void stop() { stop_ = true; }

Q_SIGNALS:
    void began(const std::shared_ptr<LiveResult>& live, const QString& result_path);
    void advanced(const Progress& progress);
    void noted(const QString& text);

    /// After a run that was refused there are only an error and an empty status.
    void ended(const RunOutcome& outcome);

private:
    RunOutcome run(const Draft& draft);
    void pass_on();

    bool running_ = false;
    std::shared_ptr<LiveResult> live_;
    QTimer ticks_;
    std::atomic<bool> stop_ = false;
    std::jthread worker_;
};

}  // namespace orrery::ui
