#include <utility>

#include "compute/base/error.hpp"
#include "models/assignment/pairs/market.hpp"

namespace orrery::assignment {
namespace {

/// Dijkstra's search from a seeker, over entries as long as their cost plus both prices, and back along pairs. It ends
/// at a free member of the other side, or at one of its own that would rather go without.
class PathSearch {
public:
    PathSearch(Market& market, Side& own)
        : market_(market), own_(own), other_(market.other_than(own)), marks_(other_.size()) {}

    void serve(Index seeker) {
        length_ = HUGE_VAL;
        now_ = 0;
        visit(seeker, 0);
        while (!waiting_.empty() && waiting_.front().distance < length_) {
            std::ranges::pop_heap(waiting_, std::greater(), &Event::distance);
            const Event event = waiting_.back();
            waiting_.pop_back();
            now_ = event.distance;
            market_.report();
            if (event.kind != Event::arrival) {
                look_further(event, event.member == seeker ? 0 : marks_[own_.partner[event.member]].distance);
            } else if (event.distance == marks_[event.member].distance) {
                visit(other_.partner[event.member], event.distance);
            }
        }
        if (!std::isfinite(length_))
            throw RunError("the costs are too large to add up. Write inf for a forbidden pair");
        move_prices(seeker);
        switch_pairs();
        for (const Index reached : reached_) marks_[reached].distance = HUGE_VAL;
        reached_.clear();
        waiting_.clear();
    }

private:
    struct Mark {
        double distance = HUGE_VAL, cost = 0;
        Index from = nobody;
    };

    struct Event {
        /// At a member of the other side; or the turn of what one's own has left out of a shortlist.
        enum Kind : std::uint8_t { arrival, stale_rest, fresh_rest };

        double distance;
        Index member;
        Kind kind;
    };

    void push(Event event) {
        waiting_.push_back(event);
        std::ranges::push_heap(waiting_, std::greater(), &Event::distance);
    }

    void visit(Index member, double distance) {
        if (const double giving_up = distance + (own_.price[member] - own_.floor); giving_up < length_) {
            length_ = std::max(giving_up, distance);
            quitter_ = member;
        }
        follow(member, distance, own_.shortlist(member, other_), Event::stale_rest);
    }

    void look_further(const Event& event, double distance) {
        const Offers offers = event.kind == Event::stale_rest ? own_.fresh_shortlist(event.member, other_)
                                                              : own_.all_offers(event.member);
        own_.visits += offers.count;
        follow(event.member, distance, offers, Event::fresh_rest);
    }

    void follow(Index member, double distance, const Offers& offers, Event::Kind then) {
        const double start = distance + own_.price[member];
        for (std::size_t k = 0; k < offers.count; ++k) {
            const Index other = offers.other(k);
            const double reach = std::max(start + (offers.costs[k] + other_.price[other]), now_);
            if (reach >= length_ || reach >= marks_[other].distance) continue;
            if (marks_[other].distance == HUGE_VAL) reached_.push_back(other);
            marks_[other] = {reach, offers.costs[k], member};
            if (other_.partner[other] != nobody) {
                push({reach, other, Event::arrival});
                continue;
            }
            length_ = reach;
            end_ = other;
            quitter_ = nobody;
        }
        if (start + offers.rest < length_) push({std::max(start + offers.rest, now_), member, then});
    }

    void move_prices(Index seeker) {
        own_.price[seeker] -= length_;
        for (const Index reached : reached_) {
            const double change = length_ - marks_[reached].distance;
            if (change <= 0) continue;
            other_.price[reached] += change;
            own_.price[other_.partner[reached]] -= change;
        }
    }

    void switch_pairs() {
        if (quitter_ != nobody) {
            own_.price[quitter_] = own_.floor;
            end_ = own_.partner[quitter_];
        }
        for (Index other = end_; other != nobody;) {
            const Mark& mark = marks_[other];
            const Index next = own_.partner[mark.from];
            if (next != nobody) market_.part(own_, mark.from);
            market_.pair(own_, mark.from, other, mark.cost);
            other = next;
        }
    }

    Market& market_;
    Side &own_, &other_;
    std::vector<Mark> marks_;
    std::vector<Index> reached_;
    std::vector<Event> waiting_;
    double now_ = 0, length_ = 0;  ///< The latter of the shortest path so far.
    Index end_ = nobody, quitter_ = nobody;
};

/// Gives each row the price of its best entry. It keeps its pair if that is one of the best, or takes a free one.
void tighten(Market& market) {
    Side &rows = market.acting(false), &columns = market.columns;
    for (double& price : columns.price) price = std::max(price, columns.floor);
    for (Index row = 0; row < rows.size(); ++row) {
        market.report();
        const BestTwo best = rows.best_two(row, columns);
        rows.price[row] = std::max(-best.value, rows.floor);
        const Index column = rows.partner[row];
        if (column != nobody && rows.cost[row] + columns.price[column] != -rows.price[row]) market.part(rows, row);
        if (rows.partner[row] == nobody && rows.price[row] > rows.floor && columns.partner[best.other] == nobody)
            market.pair(rows, row, best.other, best.cost);
    }
}

}  // namespace

bool solve_exactly(Market& market, std::size_t budget) {
    tighten(market);
    const std::size_t visits_before = market.visits();
    for (const bool columns_seek : {false, true}) {
        const std::vector<Index> seekers = Market::seekers(columns_seek ? market.columns : market.rows);
        if (seekers.empty()) continue;
        PathSearch search(market, market.acting(columns_seek));
        for (const Index seeker : seekers) {
            if (market.visits() - visits_before > budget) return false;
            search.serve(seeker);
        }
    }
    return true;
}

}  // namespace orrery::assignment
