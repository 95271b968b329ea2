#pragma once

#include "compute/cpu/simd.hpp"
#include "compute/fft/plan.hpp"

namespace orrery::cpu {

/// An FftPlan run on as many lines at once as there are SIMD lanes. Nothing is normalised.
class LineTransform {
public:
    LineTransform(const FftPlan& plan, Precision precision);

    [[nodiscard]] std::size_t scratch_bytes() const;
    void run(Line line, bool inverse, std::byte* scratch) const;

private:
    void run_stages(Line line, std::size_t first_stage, bool inverse) const;
    [[nodiscard]] const std::byte* table_at(std::size_t offset) const { return table_.data() + offset * entry_bytes_; }

    const FftPlan* plan_;
    const SimdKernels* simd_;
    std::size_t entry_bytes_;
    Bytes table_;
};

}  // namespace orrery::cpu
