#include <queue>

#include "models/assignment/algorithms.hpp"

namespace orrery::assignment {
namespace {

/// A priority queue holds each free row with its best entry. A row sorts its other entries only if it loses that one.
class Greedy {
public:
    Greedy(const Instance& instance, Selection& chosen)
        : instance_(instance), table_(*instance.table), chosen_(chosen), others_(table_.rows()) {
        for (const std::size_t extent : table_.shape) taken_.emplace_back(extent);
        for (std::size_t row = 0; row < table_.rows(); ++row) {
            if (chosen[row] != no_entry) take(row, chosen[row]);
        }
    }

    void run(const ProgressCallback& on_progress) {
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
        for (std::size_t row = 0; row < table_.rows(); ++row) {
            Candidate best{instance_.cost_limit, no_entry, row};
            for (std::size_t entry = table_.first(row), end = table_.first(row + 1);
                 chosen_[row] == no_entry && entry < end; ++entry) {
                if (table_.costs()[entry] < best.cost && is_free(entry)) best = {table_.costs()[entry], entry, row};
            }
            if (best.entry != no_entry) queue.push(best);
        }
        for (std::size_t turn = 1; !queue.empty(); ++turn) {
            if (on_progress && turn % 1024 == 0) on_progress(queue.size());
            const Candidate first = queue.top();
            queue.pop();
            if (is_free(first.entry)) {
                take(first.row, first.entry);
            } else if (const std::size_t entry = next_of(first.row); entry != no_entry) {
                queue.push({table_.costs()[entry], entry, first.row});
            }
        }
    }

private:
    struct Candidate {
        double cost;
        std::size_t entry, row;

        auto operator<=>(const Candidate&) const = default;
    };

    [[nodiscard]] bool is_free(std::size_t entry) const {
        for (std::size_t axis = 1; axis < taken_.size(); ++axis) {
            if (taken_[axis][table_.index(entry, axis)]) return false;
        }
        return true;
    }

    void take(std::size_t row, std::size_t entry) {
        chosen_[row] = entry;
        for (std::size_t axis = 1; axis < taken_.size(); ++axis) taken_[axis][table_.index(entry, axis)] = true;
        others_[row] = std::vector<std::size_t>();
    }

    std::size_t next_of(std::size_t row) {
        std::vector<std::size_t>& heap = others_[row];
        const auto place_of = [costs = table_.costs()](std::size_t entry) { return std::pair{costs[entry], entry}; };
        if (heap.empty()) {
            for (std::size_t entry = table_.first(row), end = table_.first(row + 1); entry < end; ++entry) {
                if (table_.costs()[entry] < instance_.cost_limit && is_free(entry)) heap.push_back(entry);
            }
            std::ranges::make_heap(heap, std::greater(), place_of);
        }
        while (!heap.empty() && !is_free(heap.front())) {
            std::ranges::pop_heap(heap, std::greater(), place_of);
            heap.pop_back();
        }
        return heap.empty() ? no_entry : heap.front();
    }

    const Instance& instance_;
    const CostTable& table_;
    Selection& chosen_;
    std::vector<std::vector<bool>> taken_;
    std::vector<std::vector<std::size_t>> others_;
};

}  // namespace

void choose_greedily(const Instance& instance, Selection& chosen, const ProgressCallback& on_progress) {
    chosen.resize(instance.table->rows(), no_entry);
    Greedy(instance, chosen).run(on_progress);
}

}  // namespace orrery::assignment
