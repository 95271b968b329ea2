#include "app/run/write_queue.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "compute/cpu/threads.hpp"

namespace orrery {

WriteQueue::~WriteQueue() {
    if (!thread_.joinable()) return;
    {
        const std::scoped_lock lock(mutex_);
        is_closing_ = true;
    }
    job_added_.notify_one();
    thread_.join();
}

// A huge job leaves room for the small ones that follow it, such as its count, but not for a second huge one.
std::size_t WriteQueue::charge_for(std::size_t bytes) const {
    constexpr std::size_t bytes_of_a_job = 256;
    return std::min(bytes + bytes_of_a_job, capacity_ / 4 * 3);
}

void WriteQueue::throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
}

void WriteQueue::make_room(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    job_done_.wait(lock, [&] { return queued_charge_ + charge_for(bytes) <= capacity_; });
    throw_if_failed();
}

LazyMemory WriteQueue::borrow(std::size_t bytes) {
    make_room(bytes);
    const std::scoped_lock lock(mutex_);
    const auto take = [&](auto spare) {
        spare_charge_ -= charge_for(spare->first);
        return std::move(spare_.extract(spare).mapped());
    };
    if (const auto fit = spare_.lower_bound(bytes); fit != spare_.end() && fit->first <= 2 * bytes) return take(fit);
    while (!spare_.empty() && queued_charge_ + spare_charge_ + charge_for(bytes) > capacity_) take(spare_.begin());
    return LazyMemory(bytes);
}

void WriteQueue::keep(LazyMemory memory) {
    const std::size_t bytes = memory.bytes().size();
    if (bytes == 0) return;
    spare_.emplace(bytes, std::move(memory));
    spare_charge_ += charge_for(bytes);
}

void WriteQueue::give_back(LazyMemory memory) {
    const std::scoped_lock lock(mutex_);
    keep(std::move(memory));
}

void WriteQueue::push(Work work, LazyMemory memory) {
    const std::size_t charge = charge_for(memory.bytes().size());
    add({std::move(work), std::move(memory), charge});
}

void WriteQueue::push(Work work, std::size_t bytes) {
    make_room(bytes);
    add({std::move(work), {}, charge_for(bytes)});
}

void WriteQueue::add(Job job) {
    try {
        if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    } catch (const std::system_error&) {  // The process is at its limit of threads or of memory.
        job.work();
        return;
    }
    {
        const std::scoped_lock lock(mutex_);
        throw_if_failed();
        queued_charge_ += jobs_.emplace_back(std::move(job)).charge;
    }
    job_added_.notify_one();
}

void WriteQueue::serve() {
    try {
        cpu::with_threads(threads_, [&] {
            while (do_next()) {
            }
        });
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        jobs_.clear();
        queued_charge_ = 0;
        job_done_.notify_one();
    }
}

bool WriteQueue::do_next() {
    std::unique_lock lock(mutex_);
    job_added_.wait(lock, [&] { return !jobs_.empty() || is_closing_; });
    if (jobs_.empty()) return false;
    Job& job = jobs_.front();
    lock.unlock();
    job.work();
    lock.lock();
    queued_charge_ -= job.charge;
    keep(std::move(job.memory));
    jobs_.pop_front();
    job_done_.notify_one();
    return true;
}

bool WriteQueue::is_idle() {
    const std::scoped_lock lock(mutex_);
    throw_if_failed();
    return jobs_.empty();
}

void WriteQueue::drain() {
    std::unique_lock lock(mutex_);
    job_done_.wait(lock, [&] { return jobs_.empty(); });
    throw_if_failed();
    // What comes next may be a checkpoint, which needs as much memory as a huge frame.
    while (!spare_.empty() && spare_.rbegin()->first > capacity_)
        spare_charge_ -= charge_for(spare_.extract(std::prev(spare_.end())).key());
}

std::exception_ptr WriteQueue::recover() {
    std::unique_lock lock(mutex_);
    job_done_.wait(lock, [&] { return jobs_.empty(); });
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    lock.unlock();
    if (failure) thread_.join();
    return failure;
}

}  // namespace orrery
