#pragma once

#include <optional>

#include "models/assignment/pairs/side.hpp"

namespace orrery::assignment {

/// An assignment together with its dual variables, the prices. It is optimal when
///   - each entry's cost plus the prices of its row and column is at least 0, and is 0 for assigned pairs;
///   - no price is below its side's floor, and each unassigned member has exactly that price.
/// These conditions are symmetric in rows and columns, so each algorithm works for either side.
class PrimalDual {
public:
    /// If the cost limit is infinite, an assignment of all rows must exist.
    PrimalDual(const Instance& instance, const ProgressCallback& on_progress);

    /// Selects the side that bids or searches. Its prices will fall, and those of the other side will rise.
    Side& activate(bool columns_act);
    Side& other_than(const Side& side) { return &side == &rows ? columns : rows; }

    /// Returns the member of `side` that loses its partner, if any.
    Index pair(Side& side, Index member, Index other, double cost);
    void unpair(Side& side, Index member);

    /// The unassigned members whose price is above the floor.
    [[nodiscard]] static std::vector<Index> free_members(const Side& side);

    [[nodiscard]] std::size_t visits() const { return rows.visits + columns.visits; }

    /// Calls the progress callback if enough work has been done since the last call.
    void report() {
        if (visits() >= next_report_) report_now();
    }
    void report_now();

    Side rows, columns;

private:
    const ProgressCallback& on_progress_;
    std::optional<CostTable> transposed_;
    std::size_t next_report_;
};

/// The typical range of a row's 13 cheapest entries; 0 if all costs are equal.
double scale_of(const CostTable& table);

/// Bertsekas's auction with ε-scaling, from `increment` down to `last_increment`. It leaves nearly optimal prices, or
/// gives up after repeated price wars.
void run_auction(PrimalDual& problem, double increment, double last_increment);

/// Finishes by shortest augmenting paths, from the current prices and pairs. Returns false if that needs more than
/// `budget` visits to entries.
bool solve_exactly(PrimalDual& problem, std::size_t budget = SIZE_MAX);

/// The same for pairs that are optimal already, or nearly so, with prices that are off by a small increment. It frees
/// one row at a time, as the out-of-kilter method does, so that most paths lead straight back to the row's partner.
bool correct_prices(PrimalDual& problem, std::size_t budget);

/// The same from the start, for a dense table without a cost limit, in SIMD passes over whole rows. That is quickest
/// while paths are short, as with random or tied costs. If it gives up, the others can go on from its prices and pairs.
bool solve_by_whole_rows(PrimalDual& problem, std::size_t budget);

/// Throws RunError unless the optimality conditions hold, up to rounding.
void verify(const PrimalDual& problem);

}  // namespace orrery::assignment
