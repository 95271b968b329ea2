#pragma once

#include "compute/batch/program.hpp"
#include "models/filter/particles/particle_steps.hpp"

namespace orrery::filter {

/// All routines of a run, compiled. Those that it does not need are null.
struct Programs {
    /// For steps after the first and for the first; or for the diagonal and the whole covariance.
    using Pair = std::array<batch::Compiled, 2>;

    Programs(const Setup& given_setup, const Target& given_target);

    /// Whether a particle filter needs the whole covariance at every step, and not only at the last.
    [[nodiscard]] bool always_wants_covariance() const;

    const Setup& setup;
    const Target& target;
    Columns columns;
    Steps steps;
    std::optional<ParticleSteps> particles;
    estimation::Signals known;

    Pair simulate, filter, prepare, move, spread, conclude;
    batch::Compiled smooth, weigh, centre;

    /// Operations for a step of a trajectory, roughly, and the most columns that a device needs for them.
    std::size_t work = 0, trajectory_scratch = 0, particle_scratch = 0;
};

}  // namespace orrery::filter
