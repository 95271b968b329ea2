#include <deque>

#include "models/assignment/pairs/market.hpp"

namespace orrery::assignment {
namespace {

/// Each seeker takes its best entry, and raises that end's price until the second best is better by the increment.
/// Returns false if they are still bidding after `most_bids`.
bool bid(Market& market, bool columns_bid, double increment, std::size_t most_bids) {
    const std::vector<Index> seekers = Market::seekers(columns_bid ? market.columns : market.rows);
    if (seekers.empty()) return true;
    Side &bidders = market.acting(columns_bid), &goods = market.other_than(bidders);
    const double staying_out = -bidders.floor;
    for (std::deque<Index> waiting(seekers.begin(), seekers.end()); !waiting.empty(); waiting.pop_front()) {
        if (most_bids-- == 0) return false;
        market.report();
        const Index bidder = waiting.front();
        const BestTwo best = bidders.best_two(bidder, goods);
        if (best.other == nobody || best.value > staying_out - increment) {
            bidders.price[bidder] = bidders.floor;
            continue;
        }
        // A bid against a second best that is far off, or missing, would cost the prices their digits.
        const double value = std::min({best.second + increment, staying_out, best.value + 1e6 * increment});
        goods.price[best.other] += value - best.value;
        bidders.price[bidder] = -value;
        if (const Index outbid = market.pair(bidders, bidder, best.other, best.cost); outbid != nobody)
            waiting.push_back(outbid);
    }
    return true;
}

/// Rows give up pairs that are worse than their best by more than the increment.
void reopen(Market& market, double increment) {
    Side& rows = market.acting(false);
    for (Index row = 0; row < rows.size(); ++row) {
        market.report();
        const double best = std::min(rows.best_two(row, market.columns).value, -rows.floor);
        const Index column = rows.partner[row];
        if (column != nobody && rows.cost[row] + market.columns.price[column] <= best + increment) continue;
        if (column != nobody) market.part(rows, row);
        rows.price[row] = -best;
    }
}

}  // namespace

void hold_auction(Market& market, double increment, double last_increment) {
    constexpr double reduction = 5;
    const std::size_t most_bids = 200 * market.rows.size();
    for (int price_wars = 0; increment >= last_increment && price_wars < 8;) {
        reopen(market, increment);
        // Columns that were left with a price and no row bid it down again.
        const bool has_ended = bid(market, false, increment, most_bids) && bid(market, true, increment, most_bids);
        market.report_now();
        price_wars += has_ended ? 0 : 1;
        increment *= has_ended ? 1 / reduction : reduction * reduction;
    }
}

}  // namespace orrery::assignment
