#pragma once

#include <QObject>
#include <functional>

namespace orrery::ui {

/// Runs one job at a time off the GUI thread. A new job replaces one that is still waiting. A job may outlive this
/// object, so it must own everything it uses; its completion callback is then dropped.
class BackgroundWorker : public QObject {
public:
    /// A job returns a callback, which runs on the GUI thread. A job must not throw.
    using Completion = std::function<void()>;
    using Job = std::function<Completion()>;

    void run(Job job);
    [[nodiscard]] bool is_busy() const { return busy_; }
    [[nodiscard]] bool has_waiting_job() const { return waiting_ != nullptr; }

    /// Drops the waiting job, and the completion callback of the running one.
    void cancel();

    /// Whether every BackgroundWorker is idle.
    static bool are_all_idle();

private:
    void start();

    Job waiting_;
    bool busy_ = false, cancelled_ = false;
};

/// Queues a call on the GUI thread. It is dropped if the receiver is destroyed first. Thread-safe.
void post(QObject* receiver, std::function<void()> call);

/// Runs `work` on the GUI thread and waits for it. Exceptions propagate to the caller.
void on_gui_thread(const std::function<void()>& work);

}  // namespace orrery::ui
