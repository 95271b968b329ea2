#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "compute/system/machine.hpp"

namespace orrery {

/// Does jobs in their order on a thread of its own, which starts with the first. It bounds the memory that they hold,
/// and reuses it. One thread at a time may call it.
///
/// If a job throws, those behind it are dropped, and every call that would wait or add a job throws the same error.
class WriteQueue {
public:
    using Work = std::function<void()>;

    /// A single job may hold more than `capacity` bytes. Its parallel loops get `threads`.
    WriteQueue(std::size_t capacity, int threads) : capacity_(capacity), threads_(threads) {}

    /// Finishes the jobs.
    ~WriteQueue();
    WriteQueue(const WriteQueue&) = delete;
    WriteQueue& operator=(const WriteQueue&) = delete;

    /// Waits until a job that holds this much fits.
    void make_room(std::size_t bytes);

    /// The same, and returns at least that much memory, with any contents. It is for `push` or `give_back`.
    LazyMemory borrow(std::size_t bytes);
    void give_back(LazyMemory memory);

    void push(Work work, LazyMemory memory);

    /// For a job that holds `bytes` of some other memory.
    void push(Work work, std::size_t bytes = 0);

    /// If so, the caller may use what the jobs use, until it adds one.
    [[nodiscard]] bool is_idle();

    /// Waits until it is idle.
    void drain();

    /// The same, but returns the error of a job that failed, and takes jobs again after it.
    std::exception_ptr recover();

private:
    struct Job {
        Work work;
        LazyMemory memory;
        std::size_t charge = 0;
    };

    /// What a job counts for against the capacity.
    [[nodiscard]] std::size_t charge_for(std::size_t bytes) const;
    void add(Job job);
    void serve();
    bool do_next();

    // These need the lock.
    void throw_if_failed() const;
    void keep(LazyMemory memory);

    std::size_t capacity_;
    int threads_;

    std::mutex mutex_;
    std::condition_variable job_added_, job_done_;
    std::deque<Job> jobs_;                          ///< The first stays there until it is done.
    std::multimap<std::size_t, LazyMemory> spare_;  ///< By size.
    std::size_t queued_charge_ = 0, spare_charge_ = 0;
    std::exception_ptr failure_;
    bool is_closing_ = false;
    std::thread thread_;
};

}  // namespace orrery
