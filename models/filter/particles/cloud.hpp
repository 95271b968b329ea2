#pragma once

#include "models/filter/particles/resampler.hpp"
#include "models/filter/programs.hpp"
#include "models/filter/trajectory_group.hpp"

namespace orrery::filter {

using PortList = std::array<batch::Port, batch::most_ports>;

/// The particles of a block of trajectories.
class Cloud {
public:
    Cloud(const Programs& programs, std::size_t trajectories, std::size_t segment_steps);

    /// The device memory needed for each particle.
    static std::size_t bytes_per_particle(const Programs& programs);

    void load(const TrajectoryGroup& group, Range trajectories, Range steps);

    /// The cloud adds its own buffers to `ports`.
    void advance(PortList ports, std::size_t step);

    void unload(TrajectoryGroup& group);

private:
    [[nodiscard]] ResamplingInput input(Field flag, std::size_t step) const;
    void unload_last_step(TrajectoryGroup& group);

    const Programs& programs_;
    const ParticleSteps& fields_;
    std::size_t particles_;
    batch::ColumnBuffer cloud_, spare_, notes_;
    std::unique_ptr<Resampler> resampler_;
    Range trajectories_, steps_;

    /// A sample of trajectory 0's particles at each step.
    batch::ColumnBuffer snapshots_;
    std::vector<std::uint32_t> shown_;
};

}  // namespace orrery::filter
