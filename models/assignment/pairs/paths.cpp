#include <utility>

#include "compute/base/error.hpp"
#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {
namespace {

/// Dijkstra's search for an augmenting path. An entry's length is its reduced cost, the cost plus both prices. The path
/// ends at a free member of the other side, or at a member of the same side that is better left unassigned. A
/// negative reduced cost counts as 0, and the search makes none more negative.
class PathSearch {
public:
    PathSearch(PrimalDual& problem, Side& own)
        : problem_(problem), own_(own), other_(problem.other_than(own)), marks_(other_.size()) {}

    void augment_from(Index source) {
        length_ = HUGE_VAL;
        now_ = 0;
        visit(source, 0);
        while (!waiting_.empty() && waiting_.front().distance < length_) {
            std::ranges::pop_heap(waiting_, std::greater(), &Event::distance);
            const Event event = waiting_.back();
            waiting_.pop_back();
            now_ = event.distance;
            problem_.report();
            if (event.kind != Event::arrival) {
                look_further(event, event.member == source ? 0 : marks_[own_.partner[event.member]].distance);
            } else if (event.distance == marks_[event.member].distance) {
                visit(other_.partner[event.member], event.distance);
            }
        }
        if (!std::isfinite(length_))
            throw RunError("the costs are too large to add up. Write inf for a forbidden pair");
        move_prices(source);
        switch_pairs();
        for (const Index reached : reached_) marks_[reached].distance = HUGE_VAL;
        reached_.clear();
        waiting_.clear();
    }

private:
    struct Mark {
        double distance = HUGE_VAL, cost = 0;
        Index from = no_index;
    };

    struct Event {
        /// Either an arrival at a member of the other side, or the point at which the entries outside a shortlist must
        /// be scanned.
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
        if (const double if_dropped = distance + (own_.price[member] - own_.floor); if_dropped < length_) {
            length_ = std::max(if_dropped, distance);
            dropped_ = member;
        }
        follow(member, distance, own_.shortlist(member, other_), Event::stale_rest);
    }

    void look_further(const Event& event, double distance) {
        const EntryList entries = event.kind == Event::stale_rest ? own_.fresh_shortlist(event.member, other_)
                                                                  : own_.all_entries(event.member);
        own_.visits += entries.count;
        follow(event.member, distance, entries, Event::fresh_rest);
    }

    void follow(Index member, double distance, const EntryList& entries, Event::Kind then) {
        const double start = distance + own_.price[member];
        for (std::size_t k = 0; k < entries.count; ++k) {
            const Index other = entries.other(k);
            const double reach = std::max(start + (entries.costs[k] + other_.price[other]), now_);
            if (reach >= length_ || reach >= marks_[other].distance) continue;
            if (marks_[other].distance == HUGE_VAL) reached_.push_back(other);
            marks_[other] = {reach, entries.costs[k], member};
            if (other_.partner[other] != no_index) {
                push({reach, other, Event::arrival});
                continue;
            }
            length_ = reach;
            end_ = other;
            dropped_ = no_index;
        }
        if (start + entries.rest < length_) push({std::max(start + entries.rest, now_), member, then});
    }

    void move_prices(Index source) {
        own_.price[source] -= length_;
        for (const Index reached : reached_) {
            const double change = length_ - marks_[reached].distance;
            if (change <= 0) continue;
            other_.price[reached] += change;
            own_.price[other_.partner[reached]] -= change;
        }
    }

    void switch_pairs() {
        if (dropped_ != no_index) {
            own_.price[dropped_] = own_.floor;
            end_ = own_.partner[dropped_];
        }
        for (Index other = end_; other != no_index;) {
            const Mark& mark = marks_[other];
            const Index next = own_.partner[mark.from];
            if (next != no_index) problem_.unpair(own_, mark.from);
            problem_.pair(own_, mark.from, other, mark.cost);
            own_.price[mark.from] = -(mark.cost + other_.price[other]);
            other = next;
        }
    }

    PrimalDual& problem_;
    Side &own_, &other_;
    std::vector<Mark> marks_;
    std::vector<Index> reached_;
    std::vector<Event> waiting_;
    double now_ = 0, length_ = 0;  ///< `length_` is that of the shortest path so far.
    Index end_ = no_index, dropped_ = no_index;
};

/// Sets each row's price from its best entry. A row keeps its partner if that is among its best, or takes a free best
/// column.
void tighten(PrimalDual& problem) {
    Side &rows = problem.activate(false), &columns = problem.columns;
    for (double& price : columns.price) price = std::max(price, columns.floor);
    for (Index row = 0; row < rows.size(); ++row) {
        problem.report();
        const BestTwo best = rows.best_two(row, columns);
        rows.price[row] = std::max(-best.value, rows.floor);
        const Index column = rows.partner[row];
        if (column != no_index && rows.cost[row] + columns.price[column] != -rows.price[row]) problem.unpair(rows, row);
        if (rows.partner[row] == no_index && rows.price[row] > rows.floor && columns.partner[best.other] == no_index)
            problem.pair(rows, row, best.other, best.cost);
    }
}

/// Returns false if the visits to entries pass `last_visit`.
bool assign_free_members(PrimalDual& problem, bool from_columns, std::size_t last_visit) {
    const std::vector<Index> free_members = PrimalDual::free_members(from_columns ? problem.columns : problem.rows);
    if (free_members.empty()) return true;
    PathSearch search(problem, problem.activate(from_columns));
    for (const Index source : free_members) {
        if (problem.visits() > last_visit) return false;
        search.augment_from(source);
    }
    return true;
}

}  // namespace

bool solve_exactly(PrimalDual& problem, std::size_t budget) {
    tighten(problem);
    const std::size_t last_visit = problem.visits() + std::min(budget, SIZE_MAX - problem.visits());
    return assign_free_members(problem, false, last_visit) && assign_free_members(problem, true, last_visit);
}

bool correct_prices(PrimalDual& problem, std::size_t budget) {
    Side &rows = problem.activate(false), &columns = problem.columns;
    const std::size_t last_visit = problem.visits() + budget;
    for (double& price : columns.price) price = std::max(price, columns.floor);
    for (Index row = 0; row < rows.size(); ++row) {
        if (rows.partner[row] != no_index) rows.price[row] = -(rows.cost[row] + columns.price[rows.partner[row]]);
    }
    PathSearch search(problem, rows);
    for (Index row = 0; row < rows.size(); ++row) {
        if (problem.visits() > last_visit) return false;
        problem.report();
        const double price = std::max(-rows.best_two(row, columns).value, rows.floor);
        if (const Index column = rows.partner[row]; column != no_index) {
            if (rows.cost[row] + columns.price[column] <= -price) continue;
            problem.unpair(rows, row);
        }
        rows.price[row] = price;
        if (price > rows.floor) search.augment_from(row);
    }
    return assign_free_members(problem, true, last_visit + rows.table->size());
}

}  // namespace orrery::assignment
