#include <fmt/format.h>

#include <cmath>

#include "models/assignment/setup.hpp"

namespace orrery::assignment {

double typical_cost(const Setup& setup) {
    const auto numbers = setup.source().reals();
    const std::size_t stride = setup.is_sparse() ? setup.shape.size() + 1 : 1, step = setup.entry_count() / 1024 | 1U;
    const double largest = setup.cost_summary().largest;
    std::vector<double> sizes;
    for (std::size_t at = stride - 1; at < numbers.size(); at += step * stride) {
        if (numbers[at] != 0 && std::abs(numbers[at]) < largest) sizes.push_back(std::abs(numbers[at]));
    }
    if (sizes.empty()) return HUGE_VAL;
    const auto median = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, median);
    return *median;
}

Remarks examine(const Setup& setup, Precision /*precision*/) {
    const auto [forbids, largest] = setup.cost_summary();
    if (largest > 1e290)
        setup.source().refuse(fmt::format("a cost of {:.3g} is too large to compute with", largest),
                              "Write inf for a forbidden tuple, or scale the costs down.");
    double tuples = 1;
    for (const std::size_t extent : setup.shape) tuples *= static_cast<double>(extent);
    const bool lacks_some = setup.is_sparse() ? static_cast<double>(setup.table(0)->size()) < tuples : forbids;
    if (setup.method == Method::lagrangian && lacks_some && setup.unassigned.empty())
        setup.keys["unassigned_cost"].refuse(
            "some tuples are forbidden, so `lagrangian` needs the cost of leaving an index unassigned",
            "Give unassigned_cost, or use method = \"greedy\".");
    Remarks remarks;
    if (largest > 1e9 * typical_cost(setup))
        remarks.warnings.push_back(fmt::format(
            "costs of {:.3g} are over 10^9 times the median; if they stand in for forbidden tuples, write {}inf",
            largest, setup.sign > 0 ? "" : "-"));
    return remarks;
}

}  // namespace orrery::assignment
