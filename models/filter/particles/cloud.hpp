#pragma once

#include "models/filter/particles/resampler.hpp"
#include "models/filter/programs.hpp"
#include "models/filter/wave.hpp"

namespace orrery::filter {

using PortList = std::array<batch::Port, batch::most_ports>;

/// The particles of a block of trajectories.
class Cloud {
public:
    Cloud(const Programs& programs, std::size_t trajectories, std::size_t leg_steps);

    /// Of a device, for each particle.
    static std::size_t bytes_a_particle(const Programs& programs);

    void load(const Wave& wave, Range trajectories, Range steps);

    /// `ports` lacks only the cloud's own.
    void advance(PortList ports, std::size_t step);

    void unload(Wave& wave);

private:
    [[nodiscard]] Choice choice(Field flag, std::size_t step) const;
    void unload_last_step(Wave& wave);

    const Programs& programs_;
    const ParticleSteps& fields_;
    std::size_t particles_;
    batch::ColumnBuffer cloud_, spare_, notes_;
    std::unique_ptr<Resampler> resampler_;
    Range trajectories_, steps_;

    /// Some particles of trajectory 0 at each step.
    batch::ColumnBuffer album_;
    std::vector<std::uint32_t> shown_;
};

}  // namespace orrery::filter
