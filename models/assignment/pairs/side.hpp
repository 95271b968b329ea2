#pragma once

#include <cmath>

#include "models/assignment/cost_table.hpp"
#include "models/assignment/pairs/row_scan.hpp"

namespace orrery::assignment {

/// A subset of one member's entries.
struct EntryList {
    const double* costs;
    const Index* others;  ///< Null for 0, 1, 2, …
    std::size_t count;
    double rest = HUGE_VAL;  ///< A lower bound on the values of the omitted entries.

    [[nodiscard]] Index other(std::size_t k) const { return others != nullptr ? others[k] : static_cast<Index>(k); }
};

struct BestTwo {
    double value = HUGE_VAL, second = HUGE_VAL, cost = 0;
    Index other = no_index;
};

/// The rows or the columns of a problem. An entry's value to a member is its cost plus the price of its other end.
///
/// A member with many entries keeps a shortlist of the best. As long as the other side's prices only rise, the rest are
/// rescanned only when the shortlist has become as expensive as they were.
class Side {
public:
    Side(std::size_t members, double lowest_price);

    [[nodiscard]] std::size_t size() const { return price.size(); }

    [[nodiscard]] EntryList all_entries(Index member) const;

    /// Builds the shortlist if there is no current one.
    EntryList shortlist(Index member, const Side& other);
    EntryList fresh_shortlist(Index member, const Side& other);
    void forget_shortlists() { ++edition_; }

    /// Among equal values a free member is preferred.
    BestTwo best_two(Index member, const Side& other);

    /// The minimum over all entries.
    [[nodiscard]] double min_value(Index member, const Side& other) const;

    const CostTable* table = nullptr;

    /// The price of an unassigned member; −∞ if all must be assigned.
    double floor;

    std::vector<double> price, cost;  ///< `cost` is that of the member's assigned entry.
    std::vector<Index> partner;
    std::size_t visits = 0;  ///< Entries visited so far.

private:
    static constexpr std::size_t listed = 16, longest_unlisted = 40;

    struct Shortlist {
        std::array<double, listed> costs;
        std::array<Index, listed> others;
        double rest;
        std::uint32_t count, edition = 0;
    };

    RowScan scan_;
    std::vector<Shortlist> lists_;
    std::vector<double> values_;
    std::uint32_t edition_ = 1;
};

}  // namespace orrery::assignment
