#pragma once

#include <QObject>
#include <functional>

namespace orrery::ui {

/// Does one job at a time off the window's thread. A job that is still waiting is replaced by the next.
/// A job may outlive this object, so it must own all that it uses; its delivery is then dropped.
class Background : public QObject {
public:
    /// What a job returns is called on the window's thread. A job must not throw.
    using Delivery = std::function<void()>;
    using Job = std::function<Delivery()>;

    void run(Job job);
    [[nodiscard]] bool is_busy() const { return busy_; }
    [[nodiscard]] bool has_waiting_job() const { return waiting_ != nullptr; }

    /// Forgets the waiting job, and the delivery of the one that runs.
    void cancel();

    /// Of all such objects.
    static bool are_all_idle();

private:
    void start();

    Job waiting_;
    bool busy_ = false, cancelled_ = false;
};

/// Has the window's thread make the call soon, unless the receiver is gone by then. From any thread.
void post(QObject* receiver, std::function<void()> call);

/// Calls `work` on the window's thread, from any, and waits for it. Its exceptions come back.
void on_window_thread(const std::function<void()>& work);

}  // namespace orrery::ui
