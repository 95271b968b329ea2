#pragma once

#include "models/filter/steps.hpp"

namespace orrery::filter {

/// One step of a particle filter, as routines that run alternately per trajectory and per particle.
class ParticleSteps {
public:
    explicit ParticleSteps(const Steps& steps);

    /// Returns a per-trajectory routine for the terms that its particles share, and a per-particle routine for the
    /// prediction and the log weight.
    [[nodiscard]] std::pair<batch::Routine, batch::Routine> move(bool is_first);

    [[nodiscard]] batch::Routine weigh() const;
    [[nodiscard]] batch::Routine centre() const;

    /// Unless `whole` is set, these compute only the diagonal of the covariance.
    [[nodiscard]] batch::Routine second_moments(bool whole) const;
    [[nodiscard]] batch::Routine conclude(bool whole) const;

    /// Columns of `cloud`.
    Field state, log_weight, weight;

    /// Columns of `notes`. The first three are carried from step to step. The last step of a trajectory may be due for
    /// resampling, but does not resample.
    Field normaliser, is_due, resamples, peak, mass, square_mass, sums, mean, moments;
    batch::Layout cloud_layout, notes_layout;

private:
    /// Has `routine` store the values per trajectory, and returns the nodes by which particles read them.
    Reals shared(batch::Routine& routine, Reals values);

    [[nodiscard]] Real log_likelihood(batch::Routine& for_trajectory, const Reals& particle);

    const Steps& steps_;
    const estimation::NoisyFunction& motion_;
};

}  // namespace orrery::filter
