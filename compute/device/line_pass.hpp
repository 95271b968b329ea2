#pragma once

#include "compute/device/line_tile.hpp"
#include "compute/device/tape.hpp"

namespace orrery {

/// Passes along one axis on a device. A workgroup loads a few lines into shared memory, does every step of the pass
/// there, and stores them: one read and one write of the field. Lines too long for that go through a scratch buffer.
class LinePass {
public:
    LinePass(const GridLayout& layout, std::size_t axis, Stream& stream, std::size_t workgroup);

    void run(const Field& field, std::span<const PassStep> steps, Tape& tape);

private:
    [[nodiscard]] std::size_t all_lines() const { return layout_.trajectories * layout_.point_count() / plan_.length; }
    [[nodiscard]] LineTile tile_for(std::size_t components) const;
    [[nodiscard]] KernelSource source_for(std::size_t components, const std::vector<Pointwise>& programs) const;

    const GridLayout& layout_;
    std::size_t axis_;
    const FftPlan& plan_;
    Stream& stream_;
    std::size_t workgroup_;
    Buffer plan_table_, scratch_;

    /// By the number of components and the serial numbers of the programs.
    std::map<std::vector<std::uint64_t>, std::shared_ptr<const Kernel>> kernels_;
};

}  // namespace orrery
