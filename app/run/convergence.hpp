#pragma once

#include <map>

#include "app/run/run.hpp"

/// Running a project again with each part of its discretisation made finer, one at a time.
namespace orrery {

constexpr double default_convergence_tolerance = 0.01;

/// The outcome of one refinement.
struct RefinedRun {
    Refinement refinement;
    std::string error;                      ///< Why it gave no result.
    std::map<std::string, double> changes;  ///< By dataset, as `relative_change` gives them.

    /// The dataset that moved most, and how far.
    [[nodiscard]] std::pair<std::string, double> largest_change() const;
};

struct Convergence {
    std::vector<std::string> datasets;  ///< Those that are compared.
    std::vector<RefinedRun> runs;

    /// The one that moved a dataset most. Null if none gave a result.
    [[nodiscard]] const RefinedRun* limiting() const;
    [[nodiscard]] bool passes(double tolerance) const;

    /// Sentences: whether it passes, and which setting limits the accuracy.
    [[nodiscard]] std::string verdict(double tolerance) const;
};

struct ConvergenceRequest {
    std::vector<std::string> datasets;  ///< Empty: all but axes, texts and those that rounding may change.
    RunOptions options;
    std::vector<Watcher*> watchers;

    /// Called before each run, with the results so far and that run's name.
    std::function<void(const Convergence&, const std::string& next)> report = [](const Convergence&,
                                                                                 const std::string&) {};
};

/// Any `[study]` is ignored. Throws InputError if nothing can be refined, and RunError if the project as it stands does
/// not complete or a run is stopped.
Convergence check_convergence(Project project, const ConvergenceRequest& request);

}  // namespace orrery
