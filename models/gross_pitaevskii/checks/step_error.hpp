#pragma once

#include "models/gross_pitaevskii/checks/look.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

/// How long a step may be: from the rates at which the field changes, and from trials at two lengths.
namespace orrery::gp {

/// Each is the largest of any component, in radians or e-foldings per unit time.
struct Rates {
    Rates() = default;
    Rates(const Stage& stage, const Look& look, Precision precision);

    double kinetic = 0, local = 0;            ///< The spreads of D and of V + G over the field.
    double kinetic_size = 0, local_size = 0;  ///< Their root mean squares.
    double interaction = 0;
    double loss = 0;        ///< The slowest of any component.
    double noise_gain = 0;  ///< Of the norm, by noise that depends on ψ.
};

/// The difference of the two fields of a trial, in the mean over trajectories, and without dV.
struct Trial {
    PerComponent error{};            ///< Its squared norm.
    PerComponent before{}, after{};  ///< The norms of ψ and of the finer field.
};

/// Takes Trials as a Looker takes Looks. It leaves out what is no error: a common phase, unless a pump sets that, and
/// in imaginary time the norm.
class Comparer {
public:
    Comparer(const Setup& setup, const Stage& stage, Ensemble& ensemble);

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

    /// The step beyond which a trial could be blind, as when V turns the phase by 2π, or the field could cross an edge
    /// within one step.
    [[nodiscard]] double longest_step(const Rates& rates) const;

    /// Where no `dt` suggests one.
    [[nodiscard]] double first_guess(const Rates& rates) const;

    /// The time over which errors add up.
    [[nodiscard]] double horizon(const Rates& rates) const;

    /// The relative difference of a trial over so many steps of length h, less what rounding explains.
    [[nodiscard]] double difference(const Trial& trial, std::size_t steps, double h, const Rates& rates,
                                    const PerComponent& largest_norm) const;

    /// The step from which on a nonlinearity makes modes grow that should not.
    [[nodiscard]] double resonant_step() const;

    /// At the start of the stage.
    [[nodiscard]] double potential_range() const;

private:
    const Setup& setup_;
    const Stage& stage_;
    double epsilon_;
    bool sets_phase_;
    bool is_split_;             ///< Neither N nor K is a mere constant.
    double fastest_loss_ = 0;   ///< Of any mode, if the stage has noise.
    PerComponent mean_pump_{};  ///< Its root of the sum of squares, in the mean over time.
};

}  // namespace orrery::gp
