#pragma once

#include <array>

#include "compute/batch/group_program.hpp"
#include "models/filter/particles/particle_steps.hpp"

namespace orrery::filter {

/// Resamples the clouds of a block in place, in the steps of one segment, and takes the snapshots of the first.
class DeviceResampler {
public:
    /// The cloud, its notes, a spare cloud, and the snapshots.
    using Buffers = std::array<batch::Port, 4>;

    /// The kernel of its own passes.
    static KernelSource source(const Setup& setup, const ParticleSteps& fields, const Target& target);

    /// `cloud.kernel`, which resamples between the routines of a `GroupProgram`.
    static batch::GroupProgram::Driver driver(const Setup& setup, const ParticleSteps& fields, std::size_t workgroup);

    /// `shown` lists the particles of a snapshot. The counter is that of the segment's first step.
    DeviceResampler(const Setup& setup, const ParticleSteps& fields, const Target& target, const Buffers& buffers,
                    std::size_t trajectories, std::span<const std::uint32_t> shown, const batch::RngCounter& rng);

    /// Those of the driver's arguments that concern resampling.
    [[nodiscard]] std::vector<KernelArgument> driver_arguments() const;

    /// Resamples if asked, takes the snapshot, and advances the clock. It only launches kernels.
    void end_step(const Buffer& clock, bool resamples);

    /// The item that each particle would be copied from, if those clouds resampled whose note `flag` is set.
    [[nodiscard]] std::vector<std::uint32_t> ancestors(std::uint32_t step, std::size_t flag);

private:
    enum class Pass : std::uint8_t { accumulate, choose, copy_back, list_ancestors, snapshot, advance_clock };

    void launch(Pass pass, std::size_t threads, const Buffer& clock, const Buffer& list, std::size_t flag,
                Range level = {});
    void accumulate(const Buffer& clock, std::size_t flag);
    [[nodiscard]] std::size_t items() const;

    const Setup& setup_;
    const ParticleSteps& fields_;
    const Target& target_;
    batch::Call call_;
    std::size_t shown_count_, tree_size_ = 1;
    Buffer shown_, trees_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace orrery::filter
