#pragma once

#include "compute/cpu/line_program.hpp"
#include "compute/cpu/line_transform.hpp"
#include "compute/cpu/prefetch_list.hpp"

namespace orrery::cpu {

/// One visit to every line of a field along an axis. Each bundle of lines goes through all the steps while it is in the
/// cache, and meanwhile the next bundle and its tables are fetched.
class LinePass {
public:
    /// One thread's, kept between passes.
    struct Scratch {
        AlignedMemory lines;
        PrefetchList wanted;
    };

    LinePass(const GridLayout& layout, const Tiling& tiling, const Sweep& sweep, const LineTransform& transform,
             const AlignedMemory& field, std::size_t components);

    void add_transform(bool inverse) { steps_.push_back({.inverse = inverse}); }
    void add_program(LineProgram& program, const Call& call);

    /// Forward, a product with the tables of `filter_factors`, and back.
    void add_filter(const std::vector<AlignedMemory>& factors) { steps_.push_back({.factors = &factors}); }

    void run(std::vector<Scratch>& scratch) const;

private:
    struct Step {
        bool inverse = false;
        LineProgram* program = nullptr;
        const Call* call = nullptr;
        const std::vector<AlignedMemory>* factors = nullptr;
    };

    [[nodiscard]] Planes home_of(const Bundle& bundle) const;
    void run_bundle(const Bundle& bundle, std::size_t thread, std::byte* scratch, Lookahead ahead) const;
    void move_lines(const Planes& lines, const Planes& home, bool gather) const;
    Lookahead lookahead_for(const Bundle& bundle, PrefetchList& wanted) const;

    const GridLayout& layout_;
    const SimdKernels& simd_;
    const Tiling& tiling_;
    Sweep sweep_;
    const LineTransform& transform_;
    const AlignedMemory& field_;
    std::size_t planes_, line_bytes_;
    std::size_t piece_bytes_, pieces_;  ///< A line lies in the field in these contiguous pieces.
    std::vector<Step> steps_;
    std::vector<const LineProgram*> programs_;
};

/// If all that a graph does is multiply each component by a function of the place along `axis`: those functions, a
/// table for each plane. Otherwise, or if that axis cannot be filtered in one go, nothing.
std::vector<AlignedMemory> filter_factors(const Hoisted& graph, const GridLayout& layout, std::size_t axis);

}  // namespace orrery::cpu
