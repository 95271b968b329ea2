#include "models/assignment/pairs/market.hpp"
#include "models/assignment/solvers.hpp"

namespace orrery::assignment {
namespace {

std::vector<Index> partners_in(const Part& part, const Watch& watch) {
    const CostTable& table = *part.task.table;
    Market market(part.task, watch);
    if (!part.prices.empty()) market.columns.price = part.prices;
    for (Index row = 0; row < part.partners.size(); ++row) {
        const Index column = part.partners[row];
        if (column != nobody) market.pair(market.rows, row, column, table.costs()[table.entry_of(row, column)]);
    }
    // Where choices are local, paths are short and nothing is quicker.
    if (!solve_exactly(market, 500'000 + 100 * table.rows())) {
        const double scale = scale_of(table);
        if (scale > 0) hold_auction(market, scale * (part.prices.empty() ? 0.5 : 0.02), scale * 1e-4);
        solve_exactly(market);
    }
    verify(market);
    return market.rows.partner;
}

}  // namespace

Solution choose_optimally(const Task& task, const std::vector<Part>& parts, const Watch& watch) {
    Solution solution{Selection(task.table->rows(), no_entry)};
    for (const Part& part : parts) {
        const std::vector<Index> partners = partners_in(part, watch);
        for (Index k = 0; k < partners.size(); ++k) {
            if (partners[k] == nobody) continue;
            Index row = part.members.empty() ? k : part.members[k], column = partners[k];
            if (part.is_transposed) std::swap(row, column);
            solution.chosen[row] = task.table->entry_of(row, column);
            solution.from_device += !part.partners.empty() && part.partners[k] == partners[k] ? 1 : 0;
        }
    }
    return solution;
}

Selection choose_optimally(const Task& task, const Watch& watch) {
    return choose_optimally(task, parts_of(task, watch), watch).chosen;
}

}  // namespace orrery::assignment
