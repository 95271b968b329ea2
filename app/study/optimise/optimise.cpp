#include "app/study/optimise/optimise.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/analysis/analysis.hpp"
#include "app/run/run_loop.hpp"
#include "app/study/fit/fit_settings.hpp"
#include "app/study/optimise/bounded_search.hpp"
#include "app/study/run_pool.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Each run computes the objective as an entry of its analysis, under this name.
constexpr const char* objective_name = "best_objective";

struct Objective {
    std::vector<FittedKey> keys;
    std::string formula, key, units;
    double sign;  ///< That makes it a cost.

    /// `mean_over` drops any dimensions of length 1.
    [[nodiscard]] Value::Table changes_at(const Numbers& values) const {
        return changes_for(keys, values, {{std::string("analysis.") + objective_name, {"mean_over(" + formula + ")"}}});
    }

    [[nodiscard]] std::vector<Dataset> datasets(std::size_t runs) const {
        std::vector<Heading> names;
        for (const FittedKey& one : keys) names.push_back({one.path, one.units});
        std::vector all{Dataset{.name = "best_values", .shape = {keys.size()}}.headed(names)};
        if (runs == 0) return all;
        all.push_back(
            Dataset{.name = "history_values", .shape = {runs, keys.size()}, .diagnostic = true}.headed(names));
        all.push_back({.name = "history_objective", .shape = {runs}, .units = units, .diagnostic = true});
        return all;
    }
};

/// Its checkpoint is the objective of each run so far. A resumed search asks for the same runs again.
class OptimumSearch {
public:
    OptimumSearch(const Project& project, const Objective& objective, StudySink& sink, RunLoop& loop)
        : objective_(objective), sink_(sink), pool_(project, sink, loop, [this](Archive& state) { state(known_); }) {
        loop.load([this](Archive& state) { state(known_); });
    }

    void run() {
        std::vector<Unknown> unknowns;
        for (const FittedKey& key : objective_.keys) unknowns.push_back(key.unknown);
        const bool has_settled = search_within_bounds(unknowns, [&](const auto& points) { return costs_at(points); });
        const Evaluation whole = run_at(best());
        if (!std::isfinite(cost_at(best())))
            throw ProjectError(InputError("this is not finite in any run", "Check the formula and the bounds.",
                                          {.key = objective_.key}));
        store(whole);
        pool_.report();
        report();
        if (!has_settled)
            sink_.stop_unless_accepted({Check::convergence, objective_.key, "a descent did not settle",
                                        "Vary fewer keys, or make the objective smoother, as by a fixed grid."});
    }

private:
    [[nodiscard]] double cost_at(const Numbers& point) const {
        return std::isfinite(known_.at(point)) ? objective_.sign * known_.at(point) : HUGE_VAL;
    }

    [[nodiscard]] const Numbers& best() const {
        return *std::ranges::min_element(history_, {}, [&](const Numbers& point) { return cost_at(point); });
    }

    Numbers costs_at(const std::vector<Numbers>& points) {
        std::vector<Numbers> wanted;
        std::ranges::copy_if(points, std::back_inserter(wanted),
                             [&](const Numbers& point) { return !known_.contains(point); });
        const auto take = [&](std::size_t job, const Evaluation& run) {
            if (run.machine_failed) throw RunError(run.error);
            const bool has_value = run.is_complete() && run.arrays.at(objective_name).size() > 0;
            known_[wanted[job]] = has_value ? run.arrays.at(objective_name)[0].real() : NAN;
        };
        if (!wanted.empty())
            pool_.run({wanted.size(),
                       [&](std::size_t job) { return objective_.changes_at(wanted[job]); },
                       {objective_name},
                       take});
        Numbers costs;
        for (const Numbers& point : points) {
            if (std::ranges::count(history_, point) == 0) history_.push_back(point);
            costs.push_back(cost_at(point));
        }
        const auto runs = static_cast<double>(history_.size());
        sink_.publish("best_values", best());
        sink_.progress(runs / (runs + 40 * static_cast<double>(objective_.keys.size())),
                       fmt::format("{} runs, the best at {:.6g}", runs, known_.at(best())));
        return costs;
    }

    [[nodiscard]] Evaluation attempt_at(const Numbers& point) {
        Evaluation run;
        pool_.run({1,
                   [&](std::size_t) { return objective_.changes_at(point); },
                   {},
                   [&](std::size_t, Evaluation made) { run = std::move(made); }});
        return run;
    }

    Evaluation run_at(const Numbers& point) {
        Evaluation run = attempt_at(point);
        if (run.reason) throw ProjectError(*run.reason);
        if (!run.is_complete()) throw RunError(run.error);
        return run;
    }

    void store(const Evaluation& whole) {
        Numbers values, objectives;
        for (const Numbers& point : history_) {
            std::ranges::copy(point, std::back_inserter(values));
            objectives.push_back(known_.at(point));
        }
        store_best_run(sink_, whole, objective_.datasets(history_.size()), [&] {
            sink_.publish("best_values", best());
            sink_.publish("history_values", values, objective_.keys.size());
            sink_.publish("history_objective", objectives);
        });
    }

    void report() {
        std::vector<std::string> parts;
        for (std::size_t k = 0; const FittedKey& key : objective_.keys) {
            const double value = best()[k++], margin = 1e-4 * (key.unknown.most - key.unknown.least);
            const bool is_at_bound = value < key.unknown.least + margin || value > key.unknown.most - margin;
            parts.push_back(fmt::format("{} = {:.6g}{}{}", key.path, value, key.units == "1" ? "" : " " + key.units,
                                        is_at_bound ? " (at its bound)" : ""));
        }
        sink_.note(fmt::format("the best of {} runs has {} = {:.6g}, at {}", history_.size(), objective_.formula,
                               known_.at(best()), joined(parts)));
        const auto has_failed = [&](const Numbers& point) { return std::isinf(cost_at(point)); };
        const auto failed = std::ranges::find_if(history_, has_failed);
        if (failed == history_.end()) return;
        const Evaluation run = attempt_at(*failed);
        sink_.stop_unless_accepted(
            {Check::convergence, "study.vary",
             fmt::format("{} of {} runs gave no objective, so a better point may lie among them. The first: {}",
                         std::ranges::count_if(history_, has_failed), history_.size(),
                         run.error.empty() ? "it is not finite" : run.error),
             "Correct that, or exclude the region with `min` and `max`."});
    }

    const Objective& objective_;
    StudySink& sink_;
    RunPool pool_;
    std::map<Numbers, double> known_;  ///< NaN for a run that failed.
    std::vector<Numbers> history_;     ///< In the order in which they were asked for.
};

class Optimisation : public Study {
public:
    explicit Optimisation(Objective objective) : objective_(std::move(objective)) {}

    [[nodiscard]] std::string description() const override {
        return fmt::format("an optimisation of {} key{}", objective_.keys.size(),
                           objective_.keys.size() == 1 ? "" : "s");
    }

    [[nodiscard]] std::vector<Dataset> datasets(const Project& /*project*/) const override {
        return objective_.datasets(0);
    }

    void run(const Project& project, StudySink& sink, RunLoop& loop) const override {
        OptimumSearch(project, objective_, sink, loop).run();
    }

private:
    Objective objective_;
};

/// Throws InputError unless it is one real number.
Dataset dataset_of_objective(const Project& project, const Setting& formula, const std::vector<FittedKey>& keys) {
    const std::string entry = std::string("analysis.") + objective_name;
    const Project first = project.varied(changes_for(keys, starts_of(keys)));
    for (const Dataset& own : all_datasets(first, *first.problem)) {
        if (own.name == objective_name || own.name == "best_values" || own.name == "history_values" ||
            own.name == "history_objective")
            formula.refuse(fmt::format("the name `{}` is reserved in an optimisation", own.name),
                           "Rename that result.");
    }
    try {
        const Project with_entry = project.varied(changes_for(keys, starts_of(keys), {{entry, {formula.text()}}}));
        const Dataset dataset = dataset_named(all_datasets(with_entry, *with_entry.problem), objective_name);
        if (count_of(dataset.shape) == 1 && !is_complex(dataset.element)) return dataset;
        throw InputError(
            is_complex(dataset.element) ? "this is complex" : "this has the shape " + format_shape(dataset.shape),
            "Reduce it to one real number, as by last(…, AXIS) or max_over(…).");
    } catch (const InputError& error) {
        formula.refuse(error.cause(), error.hint());
    }
}

}  // namespace

std::shared_ptr<const Study> read_optimisation(const Project& project, const Setting& keys) {
    if (keys["maximise"].given == keys["minimise"].given)
        keys["maximise"].refuse("an optimisation needs either `maximise` or `minimise`", "Give exactly one.");
    if (keys["vary"].items.empty())
        keys["vary"].refuse("there is nothing to vary", "Add a [[study.vary]] with `key`, `min` and `max`.");
    const Setting& formula = keys[keys["maximise"].given ? "maximise" : "minimise"];
    Objective objective{
        .formula = formula.text(), .key = formula.place.key, .sign = keys["maximise"].given ? -1.0 : 1.0};
    std::vector<std::string> paths;
    for (const Setting& item : keys["vary"].items) {
        for (const char* bound : {"min", "max"}) {
            if (!item[bound].given) item[bound].refuse("an optimisation needs both bounds", "Give `min` and `max`.");
        }
        const Unknown& unknown = objective.keys.emplace_back(project, item, paths).unknown;
        if (!std::isfinite(unknown.most - unknown.least)) item.refuse("a bound is not finite", "Give finite bounds.");
    }
    objective.units = dataset_of_objective(project, formula, objective.keys).units;
    return std::make_shared<const Optimisation>(std::move(objective));
}

}  // namespace orrery
