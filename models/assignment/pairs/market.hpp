#pragma once

#include <optional>

#include "models/assignment/pairs/side.hpp"

namespace orrery::assignment {

/// An assignment problem with its dual. It is solved when
///   - no entry's cost plus the prices of its two ends is below 0, and that of each pair is 0;
///   - no price is below its side's floor, and a member without a partner has just that price.
/// These conditions are the same for rows and columns, so each method serves both.
class Market {
public:
    /// With an infinite worth, all rows must be able to have partners at once.
    Market(const Task& task, const Watch& watch);

    /// The side that is to act. Its prices will fall, and the other's rise.
    Side& acting(bool columns_act);
    Side& other_than(const Side& side) { return &side == &rows ? columns : rows; }

    /// Returns the member of `side` that this leaves without a partner, if any.
    Index pair(Side& side, Index member, Index other, double cost);
    void part(Side& side, Index member);

    /// Those that have no partner, and are not content without one.
    [[nodiscard]] static std::vector<Index> seekers(const Side& side);

    [[nodiscard]] std::size_t visits() const { return rows.visits + columns.visits; }

    /// Calls the watch, if enough has been done since the last time.
    void report() {
        if (visits() >= next_report_) report_now();
    }
    void report_now();

    Side rows, columns;

private:
    const Watch& watch_;
    std::optional<CostTable> transposed_;
    std::size_t next_report_;
};

/// By how much a row's first dozen or so entries typically differ; 0 if all cost the same.
double scale_of(const CostTable& table);

/// Bertsekas's auction, from this increment down to `last_increment`. It leaves prices that are nearly right, or gives
/// up on a price war.
void hold_auction(Market& market, double increment, double last_increment);

/// Solves it by shortest augmenting paths, from whatever prices and pairs it has. Returns false if that would take more
/// visits to entries than `budget`.
bool solve_exactly(Market& market, std::size_t budget = SIZE_MAX);

/// Throws RunError unless the conditions hold, to rounding.
void verify(const Market& market);

}  // namespace orrery::assignment
