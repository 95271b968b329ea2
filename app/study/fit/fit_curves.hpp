#pragma once

#include "app/study/fit/fit_settings.hpp"
#include "app/study/run_pool.hpp"

namespace orrery {

/// Computes and caches the model's curve for each set of values that a fit tries. The cache is the fit's checkpoint: a
/// resumed fit repeats its steps without repeating their runs.
class FitCurves {
public:
    /// Makes the first run. Later runs reuse its planned grids where they can, so that the curves vary smoothly. Keeps
    /// references to its arguments.
    FitCurves(const Project& project, const FitSettings& settings, StudySink& sink, RunLoop& loop);

    /// Uses only the key values of each guess, not its gain. A curve is empty if its run failed.
    std::vector<Numbers> at(const std::vector<Numbers>& guesses);

    /// Runs with all datasets. Throws ProjectError or RunError on failure.
    Evaluation full_run(const Numbers& guess);

    /// Why the run at this guess failed.
    InputError failure_at(const Numbers& guess);

    void report() const { pool_.report(); }

private:
    struct CachedCurve {
        Numbers curve;
        bool needs_own_grids = false;  ///< The first run's grids were not adequate.

        void visit(Archive& state) { state(curve, needs_own_grids); }
    };

    /// Runs each guess with the `held` keys fixed. A failure with held keys is not final, and is not cached.
    void run_all(const std::vector<Numbers>& guesses, const Value::Table& held);

    /// A run that cannot be compared with the target is marked as failed.
    Numbers curve_of(Evaluation& run) const;
    Evaluation one_run(const Value::Table& changes, const std::vector<std::string>& keep);

    const FitSettings& settings_;
    RunPool pool_;
    Value::Table held_;
    std::map<Numbers, CachedCurve> cache_;
};

}  // namespace orrery
