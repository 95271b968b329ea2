#include "models/assignment/algorithms.hpp"
#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {
namespace {

std::vector<Index> partners_in(const Subproblem& part, const ProgressCallback& on_progress) {
    const CostTable& table = *part.instance.table;
    PrimalDual problem(part.instance, on_progress);
    if (!part.prices.empty()) problem.columns.price = part.prices;
    for (Index row = 0; row < part.partners.size(); ++row) {
        const Index column = part.partners[row];
        if (column != no_index) problem.pair(problem.rows, row, column, table.costs()[table.entry_of(row, column)]);
    }
    // If good partners are local, augmenting paths are short and faster than an auction.
    const std::size_t budget = 500'000 + 100 * table.rows();
    bool is_solved = false;
    if (!part.prices.empty()) {
        is_solved = correct_prices(problem, budget + 4 * table.size()) || solve_exactly(problem, budget);
    } else if (table.is_dense() && std::isinf(part.instance.cost_limit) &&
               table.shape[1] >= DenseLoops::least_columns) {
        is_solved = solve_by_whole_rows(problem, 40'000'000 + 3 * table.size());
    } else {
        is_solved = solve_exactly(problem, budget);
    }
    if (!is_solved) {
        const double scale = scale_of(table);
        if (scale > 0) run_auction(problem, scale * (part.prices.empty() ? 0.5 : 0.02), scale * 1e-4);
        solve_exactly(problem);
    }
    verify(problem);
    return problem.rows.partner;
}

}  // namespace

Solution choose_optimally(const Instance& instance, const std::vector<Subproblem>& parts,
                          const ProgressCallback& on_progress) {
    Solution solution{Selection(instance.table->rows(), no_entry)};
    for (const Subproblem& part : parts) {
        const std::vector<Index> partners = partners_in(part, on_progress);
        for (Index k = 0; k < partners.size(); ++k) {
            if (partners[k] == no_index) continue;
            Index row = part.members.empty() ? k : part.members[k], column = partners[k];
            if (part.is_transposed) std::swap(row, column);
            solution.chosen[row] = instance.table->entry_of(row, column);
            solution.from_device += !part.partners.empty() && part.partners[k] == partners[k] ? 1 : 0;
        }
    }
    return solution;
}

Selection choose_optimally(const Instance& instance, const ProgressCallback& on_progress) {
    return choose_optimally(instance, subproblems_of(instance, on_progress), on_progress).chosen;
}

}  // namespace orrery::assignment
