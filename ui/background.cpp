#include "ui/background.hpp"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>
#include <future>
#include <utility>

#include "compute/system/handover.hpp"

namespace orrery::ui {
namespace {

int jobs_under_way = 0;

/// Not Qt's global pool: painting waits for that one.
QThreadPool& pool() {
    static QThreadPool* const threads = [] {
        auto* made = new QThreadPool;
        made->setMaxThreadCount(6);
        qAddPostRoutine([] {
            while (!pool().waitForDone(10))
                QCoreApplication::sendPostedEvents();  // A job may be in `on_window_thread`.
        });
        return made;
    }();
    return *threads;
}

}  // namespace

void Background::run(Job job) {
    waiting_ = std::move(job);
    start();
}

void Background::cancel() {
    waiting_ = nullptr;
    cancelled_ = busy_;
}

void Background::start() {
    if (busy_ || !waiting_) return;
    busy_ = true;
    ++jobs_under_way;
    std::function<void()> task = [self = QPointer(this), job = std::exchange(waiting_, nullptr)] {
        take_over(&pool());
        post(&pool(), [self, delivery = job()] {
            --jobs_under_way;
            if (!self) return;
            self->busy_ = false;
            if (!std::exchange(self->cancelled_, false) && delivery) delivery();
            if (self) self->start();
        });
    };
    hand_over(&pool());
    pool().start(std::move(task));
}

bool Background::are_all_idle() {
    return jobs_under_way == 0;
}

void post(QObject* receiver, std::function<void()> call) {
    hand_over(receiver);
    QMetaObject::invokeMethod(
        receiver,
        [receiver, call = std::move(call)]() mutable {
            take_over(receiver);
            std::exchange(call, nullptr)();  // Or Qt may destroy what it holds on the other thread.
        },
        Qt::QueuedConnection);
}

void on_window_thread(const std::function<void()>& work) {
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
