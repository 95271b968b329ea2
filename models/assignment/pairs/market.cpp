#include "models/assignment/pairs/market.hpp"

#include <atomic>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::assignment {
namespace {

constexpr std::size_t visits_a_report = 1'000'000;

}  // namespace

Market::Market(const Task& task, const Watch& watch)
    : rows(task.table->shape[0], -task.worth),
      columns(task.table->shape[1], 0),
      watch_(watch),
      next_report_(visits_a_report) {
    rows.table = task.table;
}

Side& Market::acting(bool columns_act) {
    if (columns_act && !transposed_) columns.table = &transposed_.emplace(transposed(*rows.table));
    (columns_act ? rows : columns).forget_shortlists();
    return columns_act ? columns : rows;
}

Index Market::pair(Side& side, Index member, Index other, double cost) {
    Side& others = other_than(side);
    const Index displaced = std::exchange(others.partner[other], member);
    if (displaced != nobody) side.partner[displaced] = nobody;
    side.partner[member] = other;
    side.cost[member] = others.cost[other] = cost;
    return displaced;
}

void Market::part(Side& side, Index member) {
    other_than(side).partner[std::exchange(side.partner[member], nobody)] = nobody;
}

std::vector<Index> Market::seekers(const Side& side) {
    std::vector<Index> found;
    for (Index member = 0; member < side.size(); ++member) {
        if (side.partner[member] == nobody && side.price[member] > side.floor) found.push_back(member);
    }
    return found;
}

void Market::report_now() {
    next_report_ = visits() + std::max(visits_a_report, 10 * rows.size());
    if (watch_) watch_(static_cast<std::size_t>(std::ranges::count(rows.partner, nobody)));
}

double scale_of(const CostTable& table) {
    std::vector<double> spreads;
    for (std::size_t row = 0; row < table.rows(); row += divide_up<std::size_t>(table.rows(), 64)) {
        std::vector<double> costs(table.costs() + table.first(row), table.costs() + table.first(row + 1));
        if (costs.size() < 2) continue;
        const auto later = costs.begin() + std::min<std::ptrdiff_t>(12, std::ssize(costs) - 1);
        std::ranges::nth_element(costs, later);
        const auto [least, most] = std::ranges::minmax(costs);
        if (most > least) spreads.push_back((*later > least ? *later : most) - least);
    }
    std::ranges::sort(spreads);
    return spreads.empty() ? 0 : spreads[spreads.size() / 2];
}

void verify(const Market& market) {
    const Side &rows = market.rows, &columns = market.columns;
    double largest = 0;
    for (const Side* side : {&rows, &columns}) {
        for (const double price : side->price) largest = std::max(largest, std::abs(price));
    }
    const double rounding = 1e-11 * largest;
    std::atomic<bool> holds = std::isfinite(largest);
    for (const Side* side : {&rows, &columns}) {
        for (Index member = 0; member < side->size(); ++member) {
            const double excess = side->price[member] - side->floor;
            if (!(excess >= -rounding) || (side->partner[member] == nobody && excess > rounding)) holds = false;
        }
    }
    cpu::parallel_for(
        rows.size(), rows.table->size() / 8, [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
            for (auto row = static_cast<Index>(begin); row < end; ++row) {
                const Index column = rows.partner[row];
                if (rows.least_value(row, columns) + rows.price[row] < -rounding) holds = false;
                if (column != nobody && rows.cost[row] + columns.price[column] + rows.price[row] > rounding)
                    holds = false;
            }
        });
    if (!holds)
        throw RunError(
            "the assignment could not be proved optimal, as its costs span more than float64 holds. Write inf for a "
            "forbidden pair");
}

}  // namespace orrery::assignment
