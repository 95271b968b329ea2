#include "compute/cpu/line_transform.hpp"

#include <cstring>

namespace orrery::cpu {
namespace {

/// A part of a line up to this size stays in the first-level cache through all its stages.
constexpr std::size_t cached_bytes = std::size_t{16} << 10U;

/// Keeps the two parts of the scratch line out of each other's cache sets.
constexpr std::size_t scratch_gap = 320;

}  // namespace

LineTransform::LineTransform(const FftPlan& plan, Precision precision)
    : plan_(&plan),
      simd_(&simd_kernels(precision)),
      entry_bytes_(2 * real_bytes(precision)),
      table_(rounded_to(precision, {reinterpret_cast<const double*>(plan.table.data()), 2 * plan.table.size()})) {}

std::size_t LineTransform::scratch_bytes() const {
    return plan_->uses_bluestein() ? 2 * plan_->padded * simd_->vector_bytes + scratch_gap : 0;
}

void LineTransform::run(Line line, bool inverse, std::byte* scratch) const {
    if (!plan_->uses_bluestein()) {
        run_stages(line, 0, inverse);
        return;
    }
    const std::size_t used = plan_->length * simd_->vector_bytes, whole = plan_->padded * simd_->vector_bytes;
    const Line padded{scratch, scratch + whole + scratch_gap};
    if (inverse) std::swap(line.re, line.im);
    simd_->scale_line(padded, line, table_at(plan_->chirp), plan_->length);
    std::memset(padded.re + used, 0, whole - used);
    std::memset(padded.im + used, 0, whole - used);
    run_stages(padded, 0, false);
    simd_->scale_line(padded, padded, table_at(plan_->kernel), plan_->padded);
    run_stages(padded, 0, true);
    simd_->scale_line(line, padded, table_at(plan_->chirp), plan_->length);
}

void LineTransform::run_stages(Line line, std::size_t first_stage, bool inverse) const {
    const auto stages = std::span(plan_->stages).subspan(first_stage);
    if (stages.empty()) return;
    const std::size_t length = stages[0].radix * stages[0].stride;
    const auto run_stage = [&](const FftPlan::Stage& stage) {
        simd_->fft_stage(line, length, stage.radix, stage.stride, table_at(stage.twiddles), inverse);
    };
    if (2 * length * simd_->vector_bytes <= cached_bytes) {
        for (std::size_t s = 0; s < stages.size(); ++s) run_stage(stages[inverse ? stages.size() - 1 - s : s]);
        return;
    }
    if (!inverse) run_stage(stages[0]);
    for (std::size_t part = 0; part < stages[0].radix; ++part) {
        const std::size_t offset = part * stages[0].stride * simd_->vector_bytes;
        run_stages({line.re + offset, line.im + offset}, first_stage + 1, inverse);
    }
    if (inverse) run_stage(stages[0]);
}

}  // namespace orrery::cpu
