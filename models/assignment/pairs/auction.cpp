#include <deque>

#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {
namespace {

/// Each unassigned member bids for its best entry, raising the price until the second best is better by the increment.
/// Returns false if bidding has not ended after `max_bids`.
bool bid(PrimalDual& problem, bool columns_bid, double increment, std::size_t max_bids) {
    const std::vector<Index> free_members = PrimalDual::free_members(columns_bid ? problem.columns : problem.rows);
    if (free_members.empty()) return true;
    Side &bidders = problem.activate(columns_bid), &goods = problem.other_than(bidders);
    const double unassigned_value = -bidders.floor;
    for (std::deque<Index> waiting(free_members.begin(), free_members.end()); !waiting.empty(); waiting.pop_front()) {
        if (max_bids-- == 0) return false;
        problem.report();
        const Index bidder = waiting.front();
        const BestTwo best = bidders.best_two(bidder, goods);
        if (best.other == no_index || best.value > unassigned_value - increment) {
            bidders.price[bidder] = bidders.floor;
            continue;
        }
        // The bid is capped, because a distant or missing second best would destroy the precision of the prices.
        const double value = std::min({best.second + increment, unassigned_value, best.value + 1e6 * increment});
        goods.price[best.other] += value - best.value;
        bidders.price[bidder] = -value;
        if (const Index outbid = problem.pair(bidders, bidder, best.other, best.cost); outbid != no_index)
            waiting.push_back(outbid);
    }
    return true;
}

/// Unassigns the rows that violate ε-complementary slackness, with the increment as ε.
void reopen(PrimalDual& problem, double increment) {
    Side& rows = problem.activate(false);
    for (Index row = 0; row < rows.size(); ++row) {
        problem.report();
        const double best = std::min(rows.best_two(row, problem.columns).value, -rows.floor);
        const Index column = rows.partner[row];
        if (column != no_index && rows.cost[row] + problem.columns.price[column] <= best + increment) continue;
        if (column != no_index) problem.unpair(rows, row);
        rows.price[row] = -best;
    }
}

}  // namespace

void run_auction(PrimalDual& problem, double increment, double last_increment) {
    constexpr double reduction = 5;
    const std::size_t max_bids = 200 * problem.rows.size();
    for (int price_wars = 0; increment >= last_increment && price_wars < 8;) {
        reopen(problem, increment);
        // A reverse auction then lowers the prices of unassigned columns.
        const bool has_ended = bid(problem, false, increment, max_bids) && bid(problem, true, increment, max_bids);
        problem.report_now();
        price_wars += has_ended ? 0 : 1;
        increment *= has_ended ? 1 / reduction : reduction * reduction;
    }
}

}  // namespace orrery::assignment
