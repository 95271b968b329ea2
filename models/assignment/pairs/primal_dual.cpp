#include "models/assignment/pairs/primal_dual.hpp"

#include <atomic>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::assignment {
namespace {

constexpr std::size_t visits_per_report = 1'000'000;

}  // namespace

PrimalDual::PrimalDual(const Instance& instance, const ProgressCallback& on_progress)
    : rows(instance.table->shape[0], -instance.cost_limit),
      columns(instance.table->shape[1], 0),
      on_progress_(on_progress),
      next_report_(visits_per_report) {
    rows.table = instance.table;
}

Side& PrimalDual::activate(bool columns_act) {
    if (columns_act && !transposed_) columns.table = &transposed_.emplace(transposed(*rows.table));
    (columns_act ? rows : columns).forget_shortlists();
    return columns_act ? columns : rows;
}

Index PrimalDual::pair(Side& side, Index member, Index other, double cost) {
    Side& others = other_than(side);
    const Index displaced = std::exchange(others.partner[other], member);
    if (displaced != no_index) side.partner[displaced] = no_index;
    side.partner[member] = other;
    side.cost[member] = others.cost[other] = cost;
    return displaced;
}

void PrimalDual::unpair(Side& side, Index member) {
    other_than(side).partner[std::exchange(side.partner[member], no_index)] = no_index;
}

std::vector<Index> PrimalDual::free_members(const Side& side) {
    std::vector<Index> found;
    for (Index member = 0; member < side.size(); ++member) {
        if (side.partner[member] == no_index && side.price[member] > side.floor) found.push_back(member);
    }
    return found;
}

void PrimalDual::report_now() {
    next_report_ = visits() + std::max(visits_per_report, 10 * rows.size());
    if (on_progress_) on_progress_(static_cast<std::size_t>(std::ranges::count(rows.partner, no_index)));
}

double scale_of(const CostTable& table) {
    std::vector<double> row_ranges;
    for (std::size_t row = 0; row < table.rows(); row += divide_up<std::size_t>(table.rows(), 64)) {
        std::vector<double> costs(table.costs() + table.first(row), table.costs() + table.first(row + 1));
        if (costs.size() < 2) continue;
        const auto later = costs.begin() + std::min<std::ptrdiff_t>(12, std::ssize(costs) - 1);
        std::ranges::nth_element(costs, later);
        const auto [least, most] = std::ranges::minmax(costs);
        if (most > least) row_ranges.push_back((*later > least ? *later : most) - least);
    }
    std::ranges::sort(row_ranges);
    return row_ranges.empty() ? 0 : row_ranges[row_ranges.size() / 2];
}

void verify(const PrimalDual& problem) {
    const Side &rows = problem.rows, &columns = problem.columns;
    double largest = 0;
    for (const Side* side : {&rows, &columns}) {
        for (const double price : side->price) largest = std::max(largest, std::abs(price));
    }
    const double rounding = 1e-11 * largest;
    std::atomic<bool> holds = std::isfinite(largest);
    for (const Side* side : {&rows, &columns}) {
        for (Index member = 0; member < side->size(); ++member) {
            const double excess = side->price[member] - side->floor;
            if (!(excess >= -rounding) || (side->partner[member] == no_index && excess > rounding)) holds = false;
        }
    }
    cpu::parallel_for(
        rows.size(), rows.table->size() / 8, [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
            for (auto row = static_cast<Index>(begin); row < end; ++row) {
                const Index column = rows.partner[row];
                if (rows.min_value(row, columns) + rows.price[row] < -rounding) holds = false;
                if (column != no_index && rows.cost[row] + columns.price[column] + rows.price[row] > rounding)
                    holds = false;
            }
        });
    if (!holds)
        throw RunError(
            "the assignment could not be proved optimal, because its costs span more digits than float64 has. Write "
            "inf for a "
            "forbidden pair");
}

}  // namespace orrery::assignment
