#include <fmt/format.h>

#include <cmath>

#include "models/assignment/setup.hpp"

namespace orrery::assignment {
namespace {

/// Of every `step`th cost, the finite ones that `is_wanted` accepts, sorted.
template <class Test>
std::vector<double> costs_where(const Setup& setup, std::size_t step, Test is_wanted) {
    const auto numbers = setup.source().reals();
    const std::size_t stride = setup.is_listed() ? setup.shape.size() + 1 : 1;
    std::vector<double> found;
    for (std::size_t at = stride - 1; at < numbers.size(); at += step * stride) {
        if (std::isfinite(numbers[at]) && is_wanted(numbers[at])) found.push_back(numbers[at]);
    }
    std::ranges::sort(found);
    return found;
}

bool merges_integers(const Setup& setup) {
    const auto large =
        costs_where(setup, 1, [](double cost) { return std::abs(cost) >= 0x1p24 && cost == std::floor(cost); });
    return std::ranges::adjacent_find(large, [](double a, double b) {
               return a != b && static_cast<float>(a) == static_cast<float>(b);
           }) != large.end();
}

bool has_stand_ins(const Setup& setup) {
    // Those of the largest size are left out, since they may be the most.
    const double largest = setup.survey().largest;
    auto sizes = costs_where(setup, setup.entry_count() / 4096 | 1U,
                             [&](double cost) { return cost != 0 && std::abs(cost) < largest; });
    for (double& size : sizes) size = std::abs(size);
    std::ranges::sort(sizes);
    return !sizes.empty() && largest > 1e9 * sizes[sizes.size() / 2];
}

}  // namespace

Remarks examine(const Setup& setup, Precision precision) {
    const auto [forbids, largest] = setup.survey();
    if (largest > (precision == Precision::float32 ? std::numeric_limits<float>::max() : 1e290))
        setup.source().refuse(
            fmt::format("a cost of {:.3g} is too large to compute with in {}", largest, name_of(precision)),
            "Write inf for a forbidden tuple, or scale the costs down.");
    double tuples = 1;
    for (const std::size_t extent : setup.shape) tuples *= static_cast<double>(extent);
    const bool lacks_some =
        setup.is_listed() ? static_cast<double>(setup.table(0, precision)->size()) < tuples : forbids;
    if (setup.method == Method::lagrangian && lacks_some && setup.unassigned.empty())
        setup.keys["unassigned_cost"].refuse(
            "some tuples are forbidden, so `lagrangian` needs the cost of leaving an index out",
            "Give unassigned_cost, or use method = \"greedy\".");
    Remarks remarks;
    if (precision == Precision::float32 && largest >= 0x1p24 && merges_integers(setup))
        remarks.warnings.emplace_back("float32 has merged integer costs that differ; use float64");
    if (has_stand_ins(setup))
        remarks.warnings.push_back(fmt::format(
            "costs of {:.3g} are over 10^9 times the median; if they stand in for forbidden tuples, write {}inf",
            largest, setup.sign > 0 ? "" : "-"));
    return remarks;
}

}  // namespace orrery::assignment
