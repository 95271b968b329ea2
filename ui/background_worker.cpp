#include "ui/background_worker.hpp"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>
#include <future>
#include <utility>

#include "compute/system/handover.hpp"

namespace orrery::ui {
namespace {

int running_jobs = 0;

/// Not Qt's global pool, which painting waits for.
QThreadPool& pool() {
    static QThreadPool* const threads = [] {
        auto* made = new QThreadPool;
        made->setMaxThreadCount(6);
        qAddPostRoutine([] {
            while (!pool().waitForDone(10))
                QCoreApplication::sendPostedEvents();  // A job may be waiting in `on_gui_thread`.
        });
        return made;
    }();
    return *threads;
}

}  // namespace

void BackgroundWorker::run(Job job) {
    waiting_ = std::move(job);
    start();
}

void BackgroundWorker::cancel() {
    waiting_ = nullptr;
    cancelled_ = busy_;
}

void BackgroundWorker::start() {
    if (busy_ || !waiting_) return;
    busy_ = true;
    ++running_jobs;
    std::function<void()> task = [self = QPointer(this), job = std::exchange(waiting_, nullptr)] {
        take_over(&pool());
        post(&pool(), [self, completion = job()] {
            --running_jobs;
            if (!self) return;
            self->busy_ = false;
            if (!std::exchange(self->cancelled_, false) && completion) completion();
            if (self) self->start();
        });
    };
    hand_over(&pool());
    pool().start(std::move(task));
}

bool BackgroundWorker::are_all_idle() {
    return running_jobs == 0;
}

void post(QObject* receiver, std::function<void()> call) {
    hand_over(receiver);
    QMetaObject::invokeMethod(
        receiver,
        [receiver, call = std::move(call)]() mutable {
            take_over(receiver);
            std::exchange(call, nullptr)();  // Otherwise Qt may destroy its captures on the other thread.
        },
        Qt::QueuedConnection);
}

void on_gui_thread(const std::function<void()>& work) {
    if (QThread::currentThread() == QCoreApplication::instance()->thread()) {
        work();
        return;
    }
    const auto task = std::make_shared<std::packaged_task<void()>>(work);
    std::future<void> outcome = task->get_future();
    post(QCoreApplication::instance(), [task] { (*task)(); });
    outcome.get();
}

}  // namespace orrery::ui
