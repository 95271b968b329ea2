#include "app/run/verify.hpp"

#include <cmath>

#include "app/run/plan.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

Attributes run_to_end(const Project& project, const RunOptions& options, MemoryResult& result,
                      std::vector<Watcher*> watchers) {
    watchers.push_back(&result);
    const RunOutcome outcome = run_project(project, options, watchers);
    if (outcome.reason) throw ProjectError(*outcome.reason);
    return require_complete(outcome);
}

}  // namespace

double magnitude_of(const Dataset& dataset, const MemoryResult& result) {
    double largest = dataset.magnitude;
    // A sweep may not have collected the other one.
    if (std::ranges::count(result.datasets(), dataset.magnitude_from, &Dataset::name) == 0) return largest;
    for (const double value : to_doubles(result[dataset.magnitude_from])) largest = std::fmax(largest, std::abs(value));
    return largest;
}

double Verification::worst_error() const {
    double worst = 0;
    for (const auto& [dataset, deviation] : errors) {
        if (!dataset.diagnostic)
            worst = std::isnan(deviation.relative) ? HUGE_VAL : std::max(worst, deviation.relative);
    }
    return worst;
}

Verification verify(const Project& project, const RunOptions& options, const std::vector<Watcher*>& watchers) {
    Project reference = project;
    reference.compute.backend = "cpu";
    reference.compute.precision = Precision::float64;
    set_in(reference.tree, "compute.backend", {"cpu"});  // For a study that varies other keys of that table.
    set_in(reference.tree, "compute.precision", {"float64"});
    const Plan plan(reference);
    Demand both = plan.demand;
    both.less_memory = "`verify` keeps both results in memory. " + both.less_disk;
    require_memory(plan.demand.cpu_bytes + 4 * plan.result_bytes, both);

    MemoryResult got, wanted;
    Verification verification{run_to_end(project, options, got, watchers)};
    run_to_end(reference, options, wanted, watchers);
    for (const Dataset& dataset : wanted.datasets()) {
        if (holds_text(dataset)) continue;
        verification.errors.push_back(
            {dataset, deviation(got[dataset.name], wanted[dataset.name], magnitude_of(dataset, wanted))});
    }
    return verification;
}

}  // namespace orrery
