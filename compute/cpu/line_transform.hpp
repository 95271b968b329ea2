#pragma once

#include <functional>

#include "compute/cpu/simd.hpp"
#include "compute/fft/plan.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

/// Which transforms surround a visit to a spectrum.
struct Way {
    bool there = true, back = true;

    /// Threads share a long line, and then visit its parts at once and in any order. While the caller waits for them it
    /// may take up other work of a `parallel_for` that it is in.
    bool is_shared = false;
};

/// For `parallel_for`, of one pass over so many complex vectors. Those that fit a core's own cache stay there.
constexpr std::size_t operations_if_shared(std::size_t vectors, std::size_t vector_bytes) {
    constexpr std::size_t least_bytes = std::size_t{256} << 10U;
    return 2 * vectors * vector_bytes >= least_bytes ? vectors * vector_bytes : 0;
}

/// Takes `count` vectors of a spectrum, from the vector `first` on.
using SpectrumVisitor = std::function<void(Line part, std::size_t first, std::size_t count)>;

/// An FftPlan run on as many lines at once as there are SIMD lanes. Nothing is normalised.
class LineTransform {
public:
    LineTransform(const FftPlan& plan, Precision precision);

    [[nodiscard]] std::size_t scratch_bytes() const;
    void run(Line line, bool inverse, std::byte* scratch, Lookahead& ahead) const;

    /// Forward, a product with one factor for each place, and back, each part while it is in the cache.
    /// Not for a plan that uses Bluestein's convolution.
    void filter(Line line, Line factors, Lookahead& ahead) const { run_stages(line, 0, {true, true, factors}, ahead); }

    /// Hands each part of the spectrum to `visitor` while it is in the cache. Parts start at multiples of `granule`.
    void visit(Line line, Way way, const SpectrumVisitor& visitor, std::size_t granule, std::byte* scratch) const;

private:
    struct Work {
        bool forward, inverse;
        Line factors;  ///< If both, and there is no visitor.
        const SpectrumVisitor* visitor = nullptr;
        std::size_t first = 0, granule = 1;
        bool is_shared = false;
    };

    void run_stages(Line line, std::size_t first_stage, const Work& work, Lookahead& ahead) const;
    void share_stages(Line line, std::size_t first_stage, const Work& work) const;
    [[nodiscard]] const std::byte* table_at(std::size_t offset) const { return table_.data() + offset * entry_bytes_; }

    const FftPlan* plan_;
    const SimdKernels* simd_;
    std::size_t entry_bytes_;
    Bytes table_;
    AlignedMemory response_;  ///< Of Bluestein's convolution: real parts, then imaginary ones.
};

}  // namespace orrery::cpu
