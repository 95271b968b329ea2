#include <algorithm>
#include <utility>

#include "compute/cpu/dispatch.hpp"
#include "compute/system/machine.hpp"
#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {

ORRERY_IN_EACH_INSTRUCTION_SET(const DenseLoops& dense_loops())

namespace {

/// Dijkstra's search over whole rows, as in Jonker and Volgenant's method. Of equally near columns it takes a free one,
/// so ties end a search early.
class DensePathSearch {
public:
    explicit DensePathSearch(PrimalDual& problem)
        : problem_(problem),
          rows_(problem.rows),
          columns_(problem.columns),
          count_(columns_.size()),
          work_(4 * round_up<std::size_t>(count_, 8) * sizeof(double)),
          front_{work_row(0), work_row(1), work_row(2), work_row(3), count_} {}

    /// Starts again. All columns of a square table get a partner, so each may have the price that makes its best entry
    /// 0.
    void reduce_columns() {
        for (Side* side : {&rows_, &columns_}) std::ranges::fill(side->partner, no_index);
        std::fill_n(front_.if_taken, count_, 0);
        columns_.floor = -HUGE_VAL;
        std::ranges::fill(columns_.price, -HUGE_VAL);
        for (Index row = 0; row < rows_.size(); ++row)
            loops_.raise_prices(costs_of(row), columns_.price.data(), count_);
        rows_.visits += rows_.size() * count_;
        std::copy_n(columns_.price.data(), count_, front_.prices);
    }

    /// Returns false if no column is at a finite distance.
    bool augment_from(Index source) {
        double now = 0;
        settled_.clear();
        // While rows find a free column at once, that is tried first, which stores no distances.
        if (std::exchange(was_direct_, false)) {
            const NearestColumn nearest = loops_.nearest(costs_of(source), front_);
            if (nearest.column < count_ && columns_.partner[nearest.column] == no_index) {
                rows_.visits += count_;
                front_.from[nearest.column] = source;
                finish(static_cast<Index>(nearest.column), nearest.distance);
                return true;
            }
        }
        for (Index row = source;;) {
            const double start = row == source ? 0 : now + rows_.price[row];
            const NearestColumn nearest = loops_.relax(costs_of(row), start, row, row == source, front_);
            rows_.visits += count_;
            if (nearest.column == count_) return false;
            const auto column = static_cast<Index>(nearest.column);
            now = row == source ? nearest.distance : std::max(now, nearest.distance);
            row = columns_.partner[column];
            if (row == no_index) {
                finish(column, now);
                return true;
            }
            settled_.emplace_back(column, now);
            front_.distances[column] = front_.prices[column] = HUGE_VAL;
        }
    }

private:
    [[nodiscard]] const double* costs_of(Index row) const { return rows_.table->costs() + row * count_; }

    [[nodiscard]] double* work_row(std::size_t k) const {
        return reinterpret_cast<double*>(work_.data() + k * work_.size() / 4);
    }

    void finish(Index end, double length) {
        for (const auto& [column, distance] : settled_) {
            front_.prices[column] = columns_.price[column] += length - distance;
            rows_.price[columns_.partner[column]] -= length - distance;
        }
        front_.if_taken[end] = HUGE_VAL;
        was_direct_ = settled_.empty();
        for (Index column = end; column != no_index;) {
            const auto row = static_cast<Index>(front_.from[column]);
            const Index next = rows_.partner[row];
            if (next != no_index) problem_.unpair(rows_, row);
            problem_.pair(rows_, row, column, costs_of(row)[column]);
            rows_.price[row] = -(rows_.cost[row] + columns_.price[column]);
            column = next;
        }
    }

    const DenseLoops& loops_ = chosen_dense_loops();
    PrimalDual& problem_;
    Side &rows_, &columns_;
    std::size_t count_;
    AlignedMemory work_;
    SearchFront front_;
    std::vector<std::pair<Index, double>> settled_;
    bool was_direct_ = true;
};

}  // namespace

const DenseLoops& chosen_dense_loops() {
    return ORRERY_CHOSEN(dense_loops)();
}

bool solve_by_whole_rows(PrimalDual& problem, std::size_t budget) {
    DensePathSearch search(problem);
    const std::size_t rows = problem.rows.size();
    bool may_reduce = rows == problem.columns.size();
    for (Index row = 0; row < rows;) {
        if (problem.visits() > budget || !search.augment_from(row++)) return false;
        problem.report();
        // Long paths among the first rows show that all want the same columns. Elsewhere the reduction can do harm: it
        // makes a column that lies outside every gate as good as a row's best.
        if (may_reduce && row <= rows / 8 && problem.visits() > (3 * std::size_t{row} + 16) * rows) {
            search.reduce_columns();
            may_reduce = false;
            row = 0;
        }
    }
    return true;
}

}  // namespace orrery::assignment
