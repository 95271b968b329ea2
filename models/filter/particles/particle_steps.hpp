#pragma once

#include "models/filter/steps.hpp"

namespace orrery::filter {

/// A step of a particle filter, as routines that take turns: one for each trajectory, one for each particle, and so on.
class ParticleSteps {
public:
    explicit ParticleSteps(const Steps& steps);

    /// For each trajectory, what all its particles need; then each particle's move and its log weight.
    [[nodiscard]] std::pair<batch::Routine, batch::Routine> move(bool is_first);

    [[nodiscard]] batch::Routine weigh() const;
    [[nodiscard]] batch::Routine centre() const;

    /// Without `whole` these find only the diagonal of the covariance.
    [[nodiscard]] batch::Routine spread(bool whole) const;
    [[nodiscard]] batch::Routine conclude(bool whole) const;

    /// Of `cloud`.
    Field state, log_weight, weight;

    /// Of `notes`. The first three are carried from step to step. A trajectory's last step may be due for resampling,
    /// but does not resample.
    Field normaliser, is_due, resamples, peak, mass, square_mass, sums, mean, moments;
    batch::Layout cloud_layout, notes_layout;

private:
    /// The values as the particles of a trajectory read them, once `routine` has run.
    Reals shared(batch::Routine& routine, Reals values);

    [[nodiscard]] Real log_likelihood(batch::Routine& for_trajectory, const Reals& particle);

    const Steps& steps_;
    const estimation::Mapping& motion_;
};

}  // namespace orrery::filter
