#pragma once

#include "compute/batch/group_program.hpp"
#include "models/filter/particles/particle_steps.hpp"

namespace orrery::filter {

/// The compiled routines of a run. Those that the run does not need are null.
struct Programs {
    /// Two variants: {later steps, first step}, or {diagonal, whole covariance}.
    using Pair = std::array<batch::Compiled, 2>;

    Programs(const Setup& given_setup, const Target& given_target);

    /// The step from which a particle filter needs the whole covariance, and not only its diagonal.
    [[nodiscard]] std::size_t first_whole_covariance() const;

    const Setup& setup;
    const Target& target;
    Columns columns;
    Steps steps;
    std::optional<ParticleSteps> particles;
    estimation::Signals known;

    Pair simulate, filter, prepare, move, second_moments, conclude;
    batch::Compiled smooth, weigh, centre, final_estimate;

    /// On a device, where a workgroup can take a whole cloud: the routines of `particles`, in place of their programs.
    std::optional<batch::GroupProgram> cloud_loop;

    /// The approximate operations per step of a trajectory, and the scratch columns that a device needs.
    std::size_t work = 0, trajectory_scratch = 0, particle_scratch = 0, scratch_per_step = 0;
};

}  // namespace orrery::filter
