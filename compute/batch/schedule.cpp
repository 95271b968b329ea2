#include "compute/batch/schedule.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <utility>

#include "compute/formula/operations.hpp"

namespace orrery::batch {
namespace {

using LowestFirst = std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>>;

std::uint32_t take_lowest(LowestFirst& queue) {
    const std::uint32_t lowest = queue.top();
    queue.pop();
    return lowest;
}

std::uint8_t time_of(Op op) {
    if (op == Op::divide || op == Op::sqrt) return 12;
    return op == Op::noise || table_row(op).kind == Operation::Kind::library ? 32 : 1;
}

class LiveValues {
public:
    explicit LiveValues(const LinearIr& ir) : ir_(ir), last_reader_(ir.size(), no_value), is_live_(ir.size()) {}

    std::size_t peak(const Task& task) {
        for (const ValueId id : task) {
            for (const ValueId operand : ir_[id].operands()) last_reader_[operand] = id;
        }
        std::size_t live = 0, most = 0;
        const auto begin_life = [&](ValueId value) { live += std::exchange(is_live_[value], 1) == 0 ? 1 : 0; };
        for (const ValueId id : task) {
            for (const ValueId operand : ir_[id].operands()) begin_life(operand);
            most = std::max(most, live);
            for (const ValueId operand : ir_[id].operands()) {
                if (last_reader_[operand] != id) continue;
                last_reader_[operand] = no_value;
                is_live_[operand] = 0;
                --live;
            }
            if (last_reader_[id] != no_value) begin_life(id);
        }
        return most;
    }

private:
    const LinearIr& ir_;
    std::vector<ValueId> last_reader_;
    std::vector<std::uint8_t> is_live_;
};

/// Greedy scheduling of a graph in bulk-synchronous phases. Each worker in turn takes instructions up to a quota, first
/// those that depend on its own results, and then the earliest that are ready. The quota grows while that pays.
class Scheduler {
public:
    Scheduler(const LinearIr& ir, std::span<const int> output_slots, std::size_t workers, std::size_t most_live)
        : workers_(workers), most_live_(most_live), live_(ir), nodes_(ir.size() + 1) {
        link(ir, output_slots);
        for (ValueId id = 0; id < ir.size(); ++id) {
            nodes_[id].time = time_of(ir[id].op);
            if (!is_read_in_place(ir[id]) && nodes_[id].waits_for == 0) ready_.push_back(id);
        }
    }

    [[nodiscard]] bool is_done() const { return ready_.empty(); }

    std::vector<Task> next_phase() {
        constexpr std::size_t least_quota = 16, most_quota = 256;
        Phase best = fill(least_quota);
        for (std::size_t quota = 2 * least_quota; quota <= most_quota && may_grow(best); quota *= 2) {
            Phase longer = fill(quota);
            const auto overflows = [&](const Task& task) {
                return 2 * task.size() > most_live_ && live_.peak(task) > most_live_;
            };
            if (longer.rate() < best.rate() || std::ranges::any_of(longer.tasks, overflows)) break;
            best = std::move(longer);
        }
        commit(best);
        return std::move(best.tasks);
    }

private:
    struct Node {
        std::uint32_t first_follower = 0;  ///< In `followers_`.
        std::uint32_t waits_for = 0;       ///< Instructions that are in no phase yet.

        /// How many of those are in the task, and in the phase, that have these serial numbers.
        std::uint32_t task = 0, in_task = 0, phase = 0, in_phase = 0;
        std::uint8_t time = 0;
        bool is_placed = false;
    };

    struct Phase {
        std::vector<Task> tasks;
        std::size_t work = 0, longest = 0;
        std::size_t taken = 0;    ///< Of the ready instructions.
        std::size_t backlog = 0;  ///< Instructions that it makes ready and leaves undone.
        bool is_cut_short = false;

        [[nodiscard]] double rate() const {
            constexpr std::size_t barrier_time = 24;
            return static_cast<double>(work) / static_cast<double>(longest + barrier_time);
        }
    };

    /// A store follows the readers of its cell as an instruction follows its operands.
    void link(const LinearIr& ir, std::span<const int> output_slots) {
        std::unordered_map<int, ValueId> store_of_slot;
        for (ValueId id = 0; id < ir.size(); ++id) {
            if (ir[id].op == Op::store) store_of_slot[output_slots[ir[id].index]] = id;
        }
        std::vector<ValueId> overwriter(ir.size(), no_value);
        std::vector<std::pair<ValueId, ValueId>> edges;
        for (ValueId id = 0; id < ir.size(); ++id) {
            if (ir[id].op == Op::input) {
                const auto store = store_of_slot.find(ir.node_of(ir[id])->slot);
                if (store != store_of_slot.end()) overwriter[id] = store->second;
            }
            for (const ValueId operand : ir[id].operands()) {
                if (!is_read_in_place(ir[operand])) edges.emplace_back(operand, id);
                if (overwriter[operand] != no_value) edges.emplace_back(id, overwriter[operand]);
            }
        }
        for (const auto& [from, to] : edges) {
            ++nodes_[from].first_follower;
            ++nodes_[to].waits_for;
        }
        for (std::size_t id = 1; id < nodes_.size(); ++id) nodes_[id].first_follower += nodes_[id - 1].first_follower;
        followers_.resize(edges.size());
        for (const auto& [from, to] : edges) followers_[--nodes_[from].first_follower] = to;
    }

    [[nodiscard]] std::span<const ValueId> followers_of(ValueId id) const {
        return {followers_.data() + nodes_[id].first_follower, followers_.data() + nodes_[id + 1].first_follower};
    }

    /// A phase in which most workers are idle had better end, if that gives them something to do.
    [[nodiscard]] bool may_grow(const Phase& phase) const {
        return phase.is_cut_short && (2 * phase.work > workers_ * phase.longest || phase.backlog < workers_);
    }

    Phase fill(std::size_t quota) {
        Phase phase{std::vector<Task>(workers_)};
        const std::uint32_t phase_number = ++serial_;
        for (Task& task : phase.tasks) {
            const std::uint32_t task_number = ++serial_;
            LowestFirst own;
            std::size_t time = 0;
            while (time < quota && (!own.empty() || phase.taken < ready_.size())) {
                if (!own.empty()) --phase.backlog;
                const ValueId id = task.emplace_back(own.empty() ? ready_[phase.taken++] : take_lowest(own));
                time += nodes_[id].time;
                for (const ValueId follower : followers_of(id)) {
                    Node& node = nodes_[follower];
                    node.in_task = std::exchange(node.task, task_number) == task_number ? node.in_task + 1 : 1;
                    node.in_phase = std::exchange(node.phase, phase_number) == phase_number ? node.in_phase + 1 : 1;
                    if (node.in_task == node.waits_for) own.push(follower);
                    if (node.in_phase == node.waits_for) ++phase.backlog;
                }
            }
            phase.is_cut_short = phase.is_cut_short || time >= quota;
            phase.work += time;
            phase.longest = std::max(phase.longest, time);
        }
        return phase;
    }

    void commit(const Phase& phase) {
        for (const Task& task : phase.tasks) {
            for (const ValueId id : task) nodes_[id].is_placed = true;
        }
        ready_.erase(ready_.begin(), ready_.begin() + static_cast<std::ptrdiff_t>(phase.taken));
        const auto kept = std::ssize(ready_);
        for (const Task& task : phase.tasks) {
            for (const ValueId id : task) {
                for (const ValueId follower : followers_of(id)) {
                    if (--nodes_[follower].waits_for == 0 && !nodes_[follower].is_placed) ready_.push_back(follower);
                }
            }
        }
        std::sort(ready_.begin() + kept, ready_.end());
        std::ranges::inplace_merge(ready_, ready_.begin() + kept);
    }

    std::size_t workers_, most_live_;
    LiveValues live_;
    std::vector<Node> nodes_;
    std::vector<ValueId> followers_;
    std::vector<ValueId> ready_;  ///< Sorted.
    std::uint32_t serial_ = 0;
};

/// Where a value is made, and the last phase that reads it.
struct Lifetime {
    std::size_t task = 0, last_task = 0;
    ValueId last_reader = no_value;
    bool has_rival_readers = false;  ///< Other tasks of that phase read it too.
};

std::vector<Lifetime> lifetimes_in(const LinearIr& ir, const Schedule& schedule) {
    std::vector<Lifetime> lives(ir.size());
    for (std::size_t task = 0; task < schedule.tasks.size(); ++task) {
        for (const ValueId id : schedule.tasks[task]) {
            lives[id].task = lives[id].last_task = task;
            for (const ValueId operand : ir[id].operands()) {
                Lifetime& life = lives[operand];
                if (life.last_task != task)
                    life.has_rival_readers = life.last_task / schedule.workers == task / schedule.workers;
                life.last_task = task;
                life.last_reader = id;
            }
        }
    }
    return lives;
}

}  // namespace

Task whole_task(const LinearIr& ir) {
    Task task;
    for (ValueId id = 0; id < ir.size(); ++id) {
        if (!is_read_in_place(ir[id])) task.push_back(id);
    }
    return task;
}

std::size_t cost_of(const LinearIr& ir, const Task& task) {
    return std::accumulate(task.begin(), task.end(), std::size_t{0},
                           [&](std::size_t sum, ValueId id) { return sum + time_of(ir[id].op); });
}

std::size_t peak_live_values(const LinearIr& ir, const Task& task) {
    return LiveValues(ir).peak(task);
}

Schedule::Schedule(const LinearIr& ir, std::span<const int> output_slots, std::size_t worker_count,
                   std::size_t most_live)
    : workers(worker_count) {
    for (Scheduler scheduler(ir, output_slots, workers, most_live); !scheduler.is_done();)
        std::ranges::move(scheduler.next_phase(), std::back_inserter(tasks));
}

// An exchange slot that a task has read for the last time is that task's to reuse at once, unless others may still be
// reading it. Any task may have it after the barrier.
ExchangeSlots::ExchangeSlots(const LinearIr& ir, const Schedule& schedule, bool for_all_values)
    : of_value(ir.size(), none) {
    std::vector<Lifetime> lives = lifetimes_in(ir, schedule);
    LowestFirst free;
    for (std::size_t phase = 0; phase < schedule.phases(); ++phase) {
        std::vector<std::uint32_t> released;
        for (const Task& task : schedule.phase(phase)) {
            LowestFirst own;
            for (const ValueId id : task) {
                for (const ValueId operand : ir[id].operands()) {
                    Lifetime& life = lives[operand];
                    if (of_value[operand] == none || life.last_reader != id) continue;
                    life.last_reader = no_value;
                    life.has_rival_readers ? released.push_back(of_value[operand]) : own.push(of_value[operand]);
                }
                if (ir[id].op == Op::store || (!for_all_values && lives[id].last_task == lives[id].task)) continue;
                LowestFirst& from = own.empty() || (!free.empty() && free.top() < own.top()) ? free : own;
                of_value[id] = from.empty() ? static_cast<std::uint32_t>(count++) : take_lowest(from);
            }
            while (!own.empty()) released.push_back(take_lowest(own));
        }
        for (const std::uint32_t exchange_slot : released) free.push(exchange_slot);
    }
}

}  // namespace orrery::batch
