#include "ui/background.hpp"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>
#include <utility>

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
    pool().start([self = QPointer(this), job = std::exchange(waiting_, nullptr)] {
        const auto deliver = [self, delivery = job()] {
            --jobs_under_way;
            if (!self) return;
            self->busy_ = false;
            if (!std::exchange(self->cancelled_, false) && delivery) delivery();
            if (self) self->start();
        };
        QMetaObject::invokeMethod(&pool(), deliver, Qt::QueuedConnection);
    });
}

bool Background::are_all_idle() {
    return jobs_under_way == 0;
}

void on_window_thread(const std::function<void()>& work) {
    if (QThread::currentThread() == QCoreApplication::instance()->thread()) {
        work();
        return;
    }
    std::exception_ptr failure;
    const auto guarded = [&] {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
    };
    QMetaObject::invokeMethod(QCoreApplication::instance(), guarded, Qt::BlockingQueuedConnection);
    if (failure) std::rethrow_exception(failure);
}

}  // namespace orrery::ui
