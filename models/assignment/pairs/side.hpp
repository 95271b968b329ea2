#pragma once

#include <cmath>

#include "models/assignment/cost_table.hpp"
#include "models/assignment/pairs/row_scan.hpp"

namespace orrery::assignment {

/// Some of a member's entries.
struct Offers {
    const double* costs;
    const Index* others;  ///< Null for 0, 1, 2, …
    std::size_t count;
    double rest = HUGE_VAL;  ///< No entry that is left out has a lower value.

    [[nodiscard]] Index other(std::size_t k) const { return others != nullptr ? others[k] : static_cast<Index>(k); }
};

struct BestTwo {
    double value = HUGE_VAL, second = HUGE_VAL, cost = 0;
    Index other = nobody;
};

/// The rows or the columns of a market. An entry's value to a member is its cost plus the price of the other end.
///
/// A member with many entries keeps a shortlist of the best. While the other side's prices only rise, the rest are
/// looked at again only when the shortlist has become as dear as they were.
class Side {
public:
    Side(std::size_t members, double lowest_price);

    [[nodiscard]] std::size_t size() const { return price.size(); }

    [[nodiscard]] Offers all_offers(Index member) const;

    /// Made if there is none.
    Offers shortlist(Index member, const Side& other);
    Offers fresh_shortlist(Index member, const Side& other);
    void forget_shortlists() { ++edition_; }

    /// Of equals the best is one that is free.
    BestTwo best_two(Index member, const Side& other);

    /// From all entries.
    [[nodiscard]] double least_value(Index member, const Side& other) const;

    const CostTable* table = nullptr;

    /// That of a member without a partner; −∞ if each must have one.
    double floor;

    std::vector<double> price, cost;  ///< The latter of the entry that it has.
    std::vector<Index> partner;
    std::size_t visits = 0;  ///< To entries.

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
