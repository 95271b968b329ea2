#include "models/assignment/pairs/subproblems.hpp"

#include <cmath>

namespace orrery::assignment {
namespace {

/// A maximum matching of a sparse table, by the Hopcroft-Karp algorithm.
class Matching {
public:
    Matching(const CostTable& table, const ProgressCallback& on_progress)
        : row_of(table.shape[1], no_index), table_(table), free_(table.rows()) {
        std::iota(free_.begin(), free_.end(), 0);
        for (std::size_t before = SIZE_MAX; free_.size() < before;) {
            before = free_.size();
            if (on_progress) on_progress(table.rows());
            find_depths();
            next_ = table.starts;
            std::erase_if(free_, [&](Index row) { return augment(row); });
        }
    }

    [[nodiscard]] bool is_complete() const { return free_.empty(); }

    /// True if an alternating path from a free row reaches this row.
    [[nodiscard]] bool may_be_unassigned(Index row) const { return row != no_index && depth_[row] != no_index; }

    std::vector<Index> row_of;

private:
    [[nodiscard]] std::span<const Index> columns_of(Index row) const {
        return {table_.indices.data() + table_.starts[row], table_.indices.data() + table_.starts[row + 1]};
    }

    void find_depths() {
        depth_.assign(table_.rows(), no_index);
        column_depth_.assign(row_of.size(), no_index);
        Index* const column_depth = column_depth_.data();
        std::vector<Index> queue = free_;
        for (const Index row : free_) depth_[row] = 0;
        for (std::size_t at = 0; at < queue.size() && queue.size() < table_.rows(); ++at) {
            const Index depth = depth_[queue[at]] + 1;
            for (const Index column : columns_of(queue[at])) {
                if (column_depth[column] != no_index) continue;
                column_depth[column] = depth;
                if (row_of[column] == no_index) continue;
                depth_[row_of[column]] = depth;
                queue.push_back(row_of[column]);
            }
        }
    }

    bool augment(Index start) {
        for (path_ = {start}; !path_.empty();) {
            const Index row = path_.back();
            const auto columns = columns_of(row).subspan(next_[row] - table_.starts[row]);
            const auto next = std::ranges::find_if(columns, [&, depth = depth_[row] + 1](Index column) {
                return row_of[column] == no_index || column_depth_[column] == depth;
            });
            next_[row] += static_cast<std::size_t>(next - columns.begin());
            if (next == columns.end()) {
                path_.pop_back();
                continue;
            }
            ++next_[row];
            const Index holder = row_of[*next];
            if (holder == no_index) {
                for (const Index on_path : path_) row_of[table_.indices[next_[on_path] - 1]] = on_path;
                return true;
            }
            if (depth_[holder] == depth_[row] + 1) path_.push_back(holder);
        }
        return false;
    }

    const CostTable& table_;
    std::vector<Index> free_, depth_, column_depth_, path_;
    std::vector<std::size_t> next_;  ///< For each row, the entry to try.
};

/// The rows that `keeps_row` accepts, with their entries in the columns that `keeps_column` does.
template <class Rows, class Columns>
Subproblem subproblem_with(const CostTable& table, bool is_transposed, Rows keeps_row, Columns keeps_column) {
    const auto kept = std::make_shared<CostTable>(table.shape);
    Subproblem part{{kept.get(), HUGE_VAL}, kept, is_transposed};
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

std::vector<Subproblem> subproblems_of(const Instance& instance, const ProgressCallback& on_progress) {
    const CostTable& table = *instance.table;
    if (std::isfinite(instance.cost_limit) || (table.is_dense() && table.rows() <= table.shape[1])) return {{instance}};
    if (table.is_dense()) {
        const auto turned = std::make_shared<const CostTable>(transposed(table));
        return {{{turned.get(), instance.cost_limit}, turned, true}};
    }
    const Matching matching(table, on_progress);
    if (matching.is_complete()) return {{instance}};
    const auto is_spare = [&](Index row) { return matching.may_be_unassigned(row); };
    const auto is_scarce = [&](Index column) { return is_spare(matching.row_of[column]); };
    return {subproblem_with(table, false, std::not_fn(is_spare), std::not_fn(is_scarce)),
            subproblem_with(transposed(table), true, is_scarce, is_spare)};
}

}  // namespace orrery::assignment
