#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "compute/cpu/threads.hpp"
#include "compute/team.hpp"

namespace orrery {

/// One `Worker` (an engine, or a set of buffers and programs) for each member of a team. A solver written against this
/// runs on the CPU, on one GPU and on several.
template <class Worker>
class Workers {
public:
    using Part = Team::Part;

    /// `make(target, index)` returns a `unique_ptr` to each worker. GPUs make theirs concurrently. The CPU may have one
    /// for each of `cpu::thread_count()` threads, made in order, for use with `share` only.
    template <class Make>
    Workers(Team team, Make make, bool one_per_thread = false)
        : team_(std::move(team)), workers_(one_per_thread && team_[0].is_cpu() ? cpu::thread_count() : team_.size()) {
        team_.each([&](std::size_t member) { workers_[member] = make(team_[member], member); });
        for (std::size_t thread = team_.size(); thread < size(); ++thread) workers_[thread] = make(team_[0], thread);
    }

    [[nodiscard]] std::size_t size() const { return workers_.size(); }
    [[nodiscard]] Worker& operator[](std::size_t index) const { return *workers_[index]; }

    /// Over pointers to the workers, for calls that return without waiting for a GPU.
    [[nodiscard]] auto begin() const { return workers_.begin(); }
    [[nodiscard]] auto end() const { return workers_.end(); }

    /// Calls `work(worker)` for all concurrently.
    template <class Work>
    void each(Work work) const {
        team_.each([&](std::size_t member) { work(*workers_[member]); });
    }

    /// Calls `work(worker, part)` with each worker's even part of the items.
    template <class Work>
    void split(std::size_t items, Work work) const {
        team_.each([&](std::size_t member) { work(*workers_[member], team_.part_of(items, member)); });
    }

    /// The worker to which `split` gives an item, and the item's index within its part.
    [[nodiscard]] std::pair<Worker&, std::size_t> owner(std::size_t items, std::size_t item) const {
        std::size_t member = 0;
        while (item >= team_.part_of(items, member).end()) ++member;
        return {*workers_[member], item - team_.part_of(items, member).first};
    }

    /// Calls `work(worker, item)` for each item, on whichever GPU or thread is free. `operations` is the total cost, as
    /// for `cpu::parallel_for`.
    template <class Work>
    void share(std::size_t items, std::size_t operations, Work work) const {
        if (team_[0].is_gpu()) {
            from_queue(items, work);
            return;
        }
        cpu::parallel_for(items, size() > 1 ? operations : 0, [&](std::size_t first, std::size_t end, std::size_t k) {
            for (std::size_t item = first; item < end; ++item) work(*workers_[size() > 1 ? k : 0], item);
        });
    }

    /// Like `share` on GPUs, with a few parts for each, as `work(worker, part)`. A single worker gets all items at
    /// once.
    template <class Work>
    void share_parts(std::size_t items, Work work) const {
        if (items == 0) return;
        const std::size_t length = team_.size() == 1 ? items : divide_up(items, 4 * team_.size());
        from_queue(divide_up(items, length), [&](Worker& worker, std::size_t k) {
            work(worker, Part{k * length, std::min(length, items - k * length)});
        });
    }

    /// Block-cyclic distribution: item k always belongs to worker `k / block % size()`. Calls `work(worker, part)` for
    /// the parts of `items`. A single worker gets all items at once.
    template <class Work>
    void interleave(Part items, std::size_t block, Work work) const {
        if (team_.size() == 1) return work(*workers_[0], items);
        team_.each([&](std::size_t member) {
            for (std::size_t k = items.first / block; k * block < items.end(); ++k) {
                const std::size_t first = std::max(items.first, k * block),
                                  end = std::min(items.end(), (k + 1) * block);
                if (k % team_.size() == member) work(*workers_[member], Part{first, end - first});
            }
        });
    }

private:
    /// Dynamic scheduling: member k starts with item k, and all then take from one queue.
    template <class Work>
    void from_queue(std::size_t items, Work work) const {
        std::atomic<std::size_t> next = team_.size();
        team_.each([&](std::size_t member) {
            for (std::size_t item = member; item < items; item = next++) work(*workers_[member], item);
        });
    }

    Team team_;
    std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace orrery
