#include "models/assignment/pairs/parts.hpp"

#include <cmath>

namespace orrery::assignment {
namespace {

/// Hopcroft and Karp's largest matching of a sparse table.
class Matching {
public:
    Matching(const CostTable& table, const Watch& watch)
        : row_of(table.shape[1], nobody), table_(table), free_(table.rows()) {
        std::iota(free_.begin(), free_.end(), 0);
        for (std::size_t before = SIZE_MAX; free_.size() < before;) {
            before = free_.size();
            if (watch) watch(table.rows());
            find_depths();
            next_ = table.starts;
            std::erase_if(free_, [&](Index row) { return augment(row); });
        }
    }

    [[nodiscard]] bool is_complete() const { return free_.empty(); }

    /// Whether an alternating path from a free row leads to it.
    [[nodiscard]] bool may_stay_out(Index row) const { return row != nobody && depth_[row] != nobody; }

    std::vector<Index> row_of;

private:
    void find_depths() {
        depth_.assign(table_.rows(), nobody);
        std::vector<Index> queue = free_;
        for (const Index row : free_) depth_[row] = 0;
        for (std::size_t at = 0; at < queue.size() && queue.size() < table_.rows(); ++at) {
            for (std::size_t entry = table_.starts[queue[at]]; entry < table_.starts[queue[at] + 1]; ++entry) {
                const Index row = row_of[table_.indices[entry]];
                if (row == nobody || depth_[row] != nobody) continue;
                depth_[row] = depth_[queue[at]] + 1;
                queue.push_back(row);
            }
        }
    }

    bool augment(Index start) {
        for (path_ = {start}; !path_.empty();) {
            const Index row = path_.back();
            if (next_[row] == table_.starts[row + 1]) {
                path_.pop_back();
                continue;
            }
            const Index holder = row_of[table_.indices[next_[row]++]];
            if (holder == nobody) {
                for (const Index on_path : path_) row_of[table_.indices[next_[on_path] - 1]] = on_path;
                return true;
            }
            if (depth_[holder] == depth_[row] + 1) path_.push_back(holder);
        }
        return false;
    }

    const CostTable& table_;
    std::vector<Index> free_, depth_, path_;
    std::vector<std::size_t> next_;  ///< For each row, the entry to try.
};

/// The rows that `keeps_row` accepts, with their entries in the columns that `keeps_column` does.
template <class Rows, class Columns>
Part part_with(const CostTable& table, bool is_transposed, Rows keeps_row, Columns keeps_column) {
    const auto kept = std::make_shared<CostTable>(table.shape);
    Part part{{kept.get(), HUGE_VAL}, kept, is_transposed};
    for (Index row = 0; row < table.rows(); ++row) {
        if (!keeps_row(row)) continue;
        for (std::size_t entry = table.starts[row]; entry < table.starts[row + 1]; ++entry) {
            if (keeps_column(table.indices[entry])) kept->add(table.indices[entry], table.costs()[entry]);
        }
        kept->end_row();
        part.members.push_back(row);
    }
    kept->shape[0] = part.members.size();
    return part;
}

}  // namespace

std::vector<Part> parts_of(const Task& task, const Watch& watch) {
    const CostTable& table = *task.table;
    if (std::isfinite(task.worth) || (table.is_dense() && table.rows() <= table.shape[1])) return {{task}};
    if (table.is_dense()) {
        const auto turned = std::make_shared<const CostTable>(transposed(table));
        return {{{turned.get(), task.worth}, turned, true}};
    }
    const Matching matching(table, watch);
    if (matching.is_complete()) return {{task}};
    const auto is_spare = [&](Index row) { return matching.may_stay_out(row); };
    const auto is_scarce = [&](Index column) { return is_spare(matching.row_of[column]); };
    return {part_with(table, false, std::not_fn(is_spare), std::not_fn(is_scarce)),
            part_with(transposed(table), true, is_scarce, is_spare)};
}

}  // namespace orrery::assignment
