#pragma once

#include "models/gross_pitaevskii/checks/field_stats.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

/// Error control of the time step: bounds from the field's rates of change, and estimates by step doubling.
namespace orrery::gp {

/// Each is the largest of any component, in radians or e-foldings per unit time.
struct Rates {
    Rates() = default;
    Rates(const Stage& stage, const FieldStats& stats, Precision precision);

    double kinetic = 0, local = 0;            ///< The standard deviations of D and of V + G in the state.
    double kinetic_size = 0, local_size = 0;  ///< Their root mean squares.
    double interaction = 0;
    double loss = 0;        ///< The smallest loss rate of any component.
    double noise_gain = 0;  ///< The growth rate of the norm from multiplicative noise.
};

/// A step-doubling trial advances copies of ψ by steps of h (fine) and of 2h (coarse). These sums are averaged over
/// trajectories, and without dV.
struct Trial {
    PerComponent error{};            ///< The squared norm of their difference.
    PerComponent before{}, after{};  ///< The norms of ψ and of the finer field.
};

/// Computes Trials asynchronously, like StatsReducer. It projects out differences that are not errors: a global phase,
/// unless a pump fixes it, and in imaginary time the norm.
class TrialReducer {
public:
    TrialReducer(const Setup& setup, const Stage& stage, Ensemble& ensemble);

    void start(const Field& fine, const Field& coarse);
    void finish(const std::vector<double>& collected, const Batch& batch, Trial& trial) const;

private:
    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Reduction sums_;
};

class StepError {
public:
    StepError(const Setup& setup, const Stage& stage, Precision precision);

    /// The longest step at which a trial is reliable. Beyond it V could advance the phase by 2π, or the field could
    /// cross an edge, within one step.
    [[nodiscard]] double longest_step(const Rates& rates) const;

    /// The initial step, if no `dt` is given.
    [[nodiscard]] double first_guess(const Rates& rates) const;

    /// The time over which errors accumulate, in the stage and so long before it.
    [[nodiscard]] double horizon(const Rates& rates, double time_before = 0) const;

    /// The relative difference of a trial of `steps` steps of length h, minus the expected rounding error.
    [[nodiscard]] double difference(const Trial& trial, std::size_t steps, double h, const Rates& rates,
                                    const PerComponent& largest_norm) const;

    /// The step above which the split-step method has spurious resonant instabilities.
    [[nodiscard]] double resonant_step() const;

    /// The largest minus the smallest V, at the start of the stage.
    [[nodiscard]] double potential_range() const;

private:
    const Setup& setup_;
    const Stage& stage_;
    double epsilon_;
    bool sets_phase_;
    bool is_split_;             ///< There is a splitting error: neither N nor K is a constant.
    double fastest_loss_ = 0;   ///< Of any mode, if the stage has noise.
    PerComponent mean_pump_{};  ///< The pump's 2-norm, averaged over time.
};

}  // namespace orrery::gp
