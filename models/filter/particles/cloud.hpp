#pragma once

#include "models/filter/particles/cpu_resampler.hpp"
#include "models/filter/particles/device_resampler.hpp"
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

    /// `ports` are those of the first step. The cloud adds its own buffers.
    void run(TrajectoryGroup& group, Range trajectories, Range steps, PortList ports);

private:
    struct Stage {
        const batch::Program* program;
        batch::Extent extent;
    };

    [[nodiscard]] std::vector<Stage> stages_of(std::size_t step) const;
    [[nodiscard]] batch::RngCounter counter(RandomStream purpose, std::size_t step) const;
    [[nodiscard]] std::span<const std::uint32_t> shown() const;
    [[nodiscard]] std::span<const std::uint32_t> choose_on_cpu(Field flag, std::size_t step);

    void load(const TrajectoryGroup& group);
    void run_on_cpu(PortList ports);
    void run_in_workgroups(const PortList& ports) const;
    void run_in_launches(const PortList& ports);
    void unload(TrajectoryGroup& group);
    void unload_last_step(TrajectoryGroup& group);

    const Programs& programs_;
    const ParticleSteps& fields_;
    std::size_t particles_;
    batch::ColumnBuffer cloud_, spare_, notes_;
    CpuResampler cpu_resampler_;
    std::optional<DeviceResampler> device_resampler_;
    Range trajectories_, steps_;
    std::size_t end_ = 0;  ///< The steps that these trajectories take in all.

    /// A sample of trajectory 0's particles at each step.
    batch::ColumnBuffer snapshots_;
    std::vector<std::uint32_t> shown_;
};

}  // namespace orrery::filter
