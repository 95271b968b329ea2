#pragma once

#include "models/filter/columns.hpp"

namespace orrery::filter {

/// Builds the routines for one step of a trajectory, and the parts that all methods share.
class Steps {
public:
    Steps(const Setup& given_setup, const Columns& given_columns, Precision given_precision);

    /// Simulates the true state and the measurement.
    [[nodiscard]] batch::Routine simulation(bool is_first) const;

    /// Predicts and updates. For the smoother it also stores the belief and its link to the previous step.
    [[nodiscard]] batch::Routine gaussian(bool is_first) const;

    /// Records the smoothed belief of this step, and moves the backward pass to the previous step.
    [[nodiscard]] batch::Routine smoother() const;

    /// Records the carried belief's mean and whole covariance, in the columns of `Columns::ending`.
    [[nodiscard]] batch::Routine final_estimate() const;

    [[nodiscard]] estimation::Belief carried_belief() const;

    /// The belief at step 0. It already includes the first measurement, unless the user gave a mean.
    [[nodiscard]] estimation::Belief prior() const;

    /// Stores, records and scores the filtered belief. A belief that is not finite stays NaN from then on.
    void conclude(batch::Routine& routine, const estimation::Belief& belief, const Real& is_finite,
                  const Real& loses_precision = 0) const;

    void accumulate(batch::Routine& routine, Columns::Statistic statistic, const Real& amount) const;

    /// Does nothing if the field is empty.
    static void write(batch::Routine& routine, Field field, const Real& is_valid, const Reals& values);

    const Setup& setup;
    const Columns& columns;
    Precision precision;

    /// Flags of 1 or 0. No step exists after a trajectory's end, and a step with dt = 0 has no motion.
    Real exists, moves;
    Reals present;
    Real present_count;

    Reals measurement, true_state;
    Real truth_is_finite;  ///< 0 once a simulation has diverged.

private:
    [[nodiscard]] estimation::GaussianFilter filter() const;
    [[nodiscard]] Real nees_of(const estimation::Belief& belief) const;

    void report(batch::Routine& routine, const EstimateColumns& fields, const estimation::Belief& belief,
                const Real& is_valid) const;

    /// Accumulates the sum and the count of the finite values.
    static void score(batch::Routine& routine, Field sums, Field counts, const Reals& values);
};

}  // namespace orrery::filter
