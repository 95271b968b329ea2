#pragma once

#include "compute/cpu/simd.hpp"
#include "compute/fft/plan.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

/// An FftPlan run on as many lines at once as there are SIMD lanes. Nothing is normalised.
class LineTransform {
public:
    LineTransform(const FftPlan& plan, Precision precision);

    [[nodiscard]] std::size_t scratch_bytes() const;
    void run(Line line, bool inverse, std::byte* scratch, Lookahead& ahead) const;

    /// Forward, a product with one factor for each place, and back, each part while it is in the cache.
    /// Not for a plan that uses Bluestein's convolution.
    void filter(Line line, Line factors, Lookahead& ahead) const { run_stages(line, 0, {true, true, factors}, ahead); }

private:
    struct Work {
        bool forward, inverse;
        Line factors;  ///< If both.
    };

    void run_stages(Line line, std::size_t first_stage, Work work, Lookahead& ahead) const;
    [[nodiscard]] const std::byte* table_at(std::size_t offset) const { return table_.data() + offset * entry_bytes_; }

    const FftPlan* plan_;
    const SimdKernels* simd_;
    std::size_t entry_bytes_;
    Bytes table_;
    AlignedMemory response_;  ///< Of Bluestein's convolution: real parts, then imaginary ones.
};

}  // namespace orrery::cpu
