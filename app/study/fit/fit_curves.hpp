#pragma once

#include "app/study/crew.hpp"
#include "app/study/fit/fit_terms.hpp"

namespace orrery {

/// The model's curve for each set of values that a fit tries. It remembers them, and they are its checkpoint: a resumed
/// fit takes its steps again, but without their runs.
class FitCurves {
public:
    /// What is thrown when the sink has asked it to stop.
    struct Stopped {};

    /// Makes the first run, whose planned grids the others keep where they can, so that the curves change smoothly. It
    /// refers to its arguments.
    FitCurves(const Project& project, const FitTerms& terms, StudySink& sink, const Checkpoint* resume);

    /// Of each guess only the values of the keys count. A curve is empty if its run failed.
    std::vector<Numbers> at(const std::vector<Numbers>& guesses);

    /// With all its datasets. Throws ProjectError or RunError if it fails.
    Evaluation whole_run(const Numbers& guess);

    /// Why that guess has no curve.
    InputError failure_at(const Numbers& guess);

    void report() const { crew_.report(); }

private:
    struct Known {
        Numbers curve;
        bool plans_anew = false;  ///< The first run's grids would not do.
    };

    /// Each with these keys held. A failure of one that holds any is not final, and so not kept.
    void run_all(const std::vector<Numbers>& guesses, const Value::Table& held);

    /// A run that cannot be compared with the target is marked as failed.
    Numbers curve_of(Evaluation& run) const;
    Evaluation one_run(const Value::Table& changes, const std::vector<std::string>& keep);
    [[nodiscard]] Checkpoint checkpoint() const;

    const FitTerms& terms_;
    Crew crew_;
    Value::Table held_;
    std::map<Numbers, Known> known_;
};

}  // namespace orrery
