#include "app/study/optimise/bounded_search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <memory>

#include "app/study/fit/start_sampler.hpp"

namespace orrery {
namespace {

struct Descent {
    const CostsAt& costs_at;
    std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> method;
    std::exception_ptr failure;
};

// No exception may pass through the library.
double cost_for_descent(unsigned count, const double* values, double* /*gradient*/, void* own) {
    Descent& descent = *static_cast<Descent*>(own);
    try {
        return descent.costs_at({{values, values + count}})[0];
    } catch (...) {
        descent.failure = std::current_exception();
        nlopt_force_stop(descent.method.get());
        return HUGE_VAL;
    }
}

/// Moves the point. `reach` is the first step, as a share of each range. Returns whether it settled.
bool descend(Numbers& point, const std::vector<Unknown>& unknowns, double reach, const CostsAt& costs_at) {
    constexpr double resolution = 1e-5;
    constexpr int runs_for_each_key = 300;
    Descent descent{costs_at, {nlopt_create(NLOPT_LN_SBPLX, static_cast<unsigned>(point.size())), nlopt_destroy}};
    nlopt_opt method = descent.method.get();
    if (method == nullptr) throw std::bad_alloc();
    Numbers least, most, steps, tolerances;
    for (const Unknown& unknown : unknowns) {
        least.push_back(unknown.least);
        most.push_back(unknown.most);
        steps.push_back(reach * (unknown.most - unknown.least));
        tolerances.push_back(resolution * (unknown.most - unknown.least));
    }
    nlopt_set_lower_bounds(method, least.data());
    nlopt_set_upper_bounds(method, most.data());
    nlopt_set_initial_step(method, steps.data());
    nlopt_set_xtol_abs(method, tolerances.data());
    nlopt_set_maxeval(method, runs_for_each_key * static_cast<int>(point.size()));
    nlopt_set_min_objective(method, cost_for_descent, &descent);
    double cost = 0;
    const nlopt_result outcome = nlopt_optimize(method, point.data(), &cost);
    if (descent.failure) std::rethrow_exception(descent.failure);
    return outcome > 0 && outcome != NLOPT_MAXEVAL_REACHED;
}

}  // namespace

bool search_within_bounds(const std::vector<Unknown>& unknowns, const CostsAt& costs_at) {
    constexpr int most_descents = 4;
    Numbers start;
    for (const Unknown& unknown : unknowns) start.push_back(unknown.start);
    double lowest = HUGE_VAL;
    StartSampler sampler(unknowns);
    for (auto points = sampler.next_points(); !points.empty(); points = sampler.next_points()) {
        const Numbers costs = costs_at(points);
        lowest = std::min(lowest, std::ranges::min(costs));
        sampler.add_costs(costs);
    }
    const double spacing = std::pow(static_cast<double>(sampler.size()), -1 / static_cast<double>(unknowns.size()));
    bool has_settled = true;
    auto next = costs_at({start})[0] < lowest ? std::optional(start) : sampler.take_start();
    for (int k = 0; k < most_descents && next; ++k, next = sampler.take_start()) {
        has_settled = descend(*next, unknowns, spacing / 2, costs_at) && has_settled;
        sampler.mark(*next);
    }
    return has_settled;
}

}  // namespace orrery
