#include "app/run/convergence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/run/result_change.hpp"
#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"
#include "models/views/presentation.hpp"

namespace orrery {
namespace {

std::vector<Refinement> refinements_of(const Problem& problem, Precision precision) {
    std::vector<Refinement> all = problem.refinements();
    if (precision == Precision::float32) all.push_back({"float64", use_float64()});
    return all;
}

std::vector<std::string> judged_among(const std::vector<Dataset>& datasets, const std::vector<std::string>& named) {
    std::vector<std::string> known, judged;
    for (const Dataset& dataset : datasets) {
        if (holds_text(dataset)) continue;
        known.push_back(dataset.name);
        const auto has_it_as_axis = [&](const Dataset& other) {
            return std::ranges::count(other.scales, dataset.name) > 0;
        };
        if (!dataset.diagnostic && std::ranges::none_of(datasets, has_it_as_axis)) judged.push_back(dataset.name);
    }
    for (const std::string& name : named) {
        if (std::ranges::count(known, name) == 0)
            throw InputError(fmt::format("the run has no dataset `{}`", abridged(name)),
                             suggestion(name, known) + "It has: " + joined(known) + ".");
    }
    return named.empty() ? judged : named;
}

/// The first run's automatic choices are fixed, so that only one thing changes. Failed checks are accepted, since
/// stopping would hide the differences. The exception is `step`, because accepting it also turns off error control.
Project refined(const Project& project, const Value::Table& planned, const Refinement& refinement) {
    Value::Table changes = planned;
    for (const auto& [key, value] : refinement.edits)
        changes.push_back({key, *parse_toml("value = " + value, key).find("value")});
    Value::List accepted;
    for (std::size_t k = 0; k < check_names.size(); ++k) {
        const auto check = static_cast<Check>(k);
        if (check != Check::step || project.compute.accept.contains(check))
            accepted.push_back({std::string(name_of(check))});
    }
    changes.push_back({"compute.accept", {accepted}});
    return project.varied(changes);
}

RunOutcome run_into(MemoryResult& result, const Project& project, const ConvergenceRequest& request) {
    RunOptions options = request.options;
    options.is_kept_in_memory = true;
    std::vector<Watcher*> watchers = request.watchers;
    watchers.push_back(&result);
    RunOutcome outcome = run_project(project, options, watchers);
    if (outcome.reason) throw ProjectError(*outcome.reason);
    require_complete(outcome);
    return outcome;
}

}  // namespace

std::pair<std::string, double> RefinedRun::largest_change() const {
    const auto largest = std::ranges::max_element(changes, {}, [](const auto& entry) { return entry.second; });
    return largest == changes.end() ? std::pair<std::string, double>() : std::pair<std::string, double>(*largest);
}

const RefinedRun* Convergence::limiting() const {
    const RefinedRun* worst = nullptr;
    for (const RefinedRun& run : runs) {
        if (!run.changes.empty() && (worst == nullptr || run.largest_change().second > worst->largest_change().second))
            worst = &run;
    }
    return worst;
}

bool Convergence::passes(double tolerance) const {
    return std::ranges::all_of(
        runs, [&](const RefinedRun& run) { return run.error.empty() && run.largest_change().second <= tolerance; });
}

std::string Convergence::verdict(double tolerance) const {
    std::vector<std::string> sentences;
    if (const RefinedRun* worst = limiting()) {
        const auto [dataset, change] = worst->largest_change();
        if (change > tolerance) {
            sentences.push_back(fmt::format("Not converged to {:g} %.", 100 * tolerance));
        } else if (passes(tolerance)) {
            sentences.push_back(fmt::format("Converged to {:g} %.", 100 * tolerance));
        }
        const std::string how =
            std::isfinite(change) ? fmt::format("moves by {:.3g} %", 100 * change) : "is finite in other places";
        sentences.push_back(fmt::format("`{}` limits the accuracy: with {}, `{}` {}.",
                                        worst->refinement.edits.at(0).key, worst->refinement.name, dataset, how));
    }
    for (const RefinedRun& run : runs) {
        if (!run.error.empty())
            sentences.push_back(fmt::format("Not checked with {}: {}", run.refinement.name, run.error));
    }
    return joined(sentences, "\n");
}

Convergence check_convergence(Project project, const ConvergenceRequest& request) {
    project.study.reset();
    const Precision precision = project.compute.precision;
    if (refinements_of(*project.problem, precision).empty())
        throw InputError("nothing in this project is discretised, and it runs in float64",
                         "Its results are exact but for rounding.", {project.path});
    Convergence found{judged_among(project.problem->datasets(precision), request.datasets)};
    request.report(found, "the project as it stands");
    MemoryResult coarse;
    const std::shared_ptr<const Problem> problem = run_into(coarse, project, request).problem;

    for (const Refinement& refinement : refinements_of(*problem, precision)) {
        request.report(found, refinement.name);
        RefinedRun run{refinement};
        try {
            MemoryResult fine;
            run_into(fine, refined(project, problem->planned(), refinement), request);
            for (const std::string& name : found.datasets) {
                if (const auto change = relative_change(dataset_named(coarse.datasets(), name), coarse, fine))
                    run.changes[name] = *change;
            }
        } catch (const InputError& refusal) {
            run.error = refusal.what();
        } catch (const RunError& failure) {
            if (request.options.stop != nullptr && *request.options.stop) throw;
            run.error = failure.what();
        }
        found.runs.push_back(std::move(run));
    }
    return found;
}

}  // namespace orrery
