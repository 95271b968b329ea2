#pragma once

#include "compute/device/call_queue.hpp"
#include "compute/device/line_tile.hpp"

namespace orrery {

/// Passes along one axis on a device. A workgroup takes a few lines and does every step of the pass on them, in
/// registers and shared memory: one read and one write of the field. Lines too long for that use a scratch buffer.
class LinePass {
public:
    LinePass(CallQueue& call_queue, std::size_t axis, std::size_t workgroup);

    /// Chooses the stages for fields of so many components, and sets `mode_at` to the order in which these passes leave
    /// a transformed line. Neither depends on the trajectories or the device, so batches change no bit.
    static void adapt(FftPlan& plan, const GridLayout& layout, std::size_t components);

    void run(const Field& field, std::span<const PassStep> steps);

private:
    /// The programs that run among the points, and those that run among the modes.
    using Programs = std::array<std::vector<Pointwise>, 2>;

    [[nodiscard]] std::size_t all_lines() const { return layout_.trajectories * layout_.point_count() / plan_.length; }

    /// Whether the first and the last stage of a transform are done in registers, beside the programs.
    [[nodiscard]] bool fuses(std::size_t components) const;
    [[nodiscard]] LineTile tile_for(std::size_t components) const;
    [[nodiscard]] KernelSource source_for(const LineTile& tile, const Programs& programs) const;
    const std::shared_ptr<LazyKernel>& kernel_for(const LineTile& tile, const Programs& programs);

    /// The steps fit one launch, and their transforms alternate.
    void launch(const Field& field, const LineTile& tile, std::span<const PassStep> steps);

    CallQueue& call_queue_;
    const GridLayout& layout_;
    std::size_t axis_;
    const FftPlan& plan_;
    Stream& stream_;
    std::size_t workgroup_;
    Buffer plan_table_, scratch_;

    /// By the number of components, and the count and serial numbers of each side's programs.
    std::map<std::vector<std::uint64_t>, std::shared_ptr<LazyKernel>> kernels_;
};

}  // namespace orrery
