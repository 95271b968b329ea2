#include "compute/cpu/line_transform.hpp"

#include <cstring>

#include "compute/cpu/threads.hpp"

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
      table_(rounded_to(precision, {reinterpret_cast<const double*>(plan.table.data()), 2 * plan.table.size()})) {
    if (!plan.uses_bluestein()) return;
    const std::size_t real = entry_bytes_ / 2;
    response_ = AlignedMemory(plan.padded * entry_bytes_);
    for (std::size_t j = 0; j < 2 * plan.padded; ++j) {
        std::memcpy(response_.data() + (j % 2 * plan.padded + j / 2) * real, table_at(plan.kernel) + j * real, real);
    }
}

std::size_t LineTransform::scratch_bytes() const {
    return plan_->uses_bluestein() ? 2 * plan_->padded * simd_->vector_bytes + scratch_gap : 0;
}

void LineTransform::run(Line line, bool inverse, std::byte* scratch, Lookahead& ahead) const {
    if (plan_->length == 1) return;
    if (!plan_->uses_bluestein()) {
        run_stages(line, 0, {!inverse, inverse, {}}, ahead);
        return;
    }
    const std::size_t used = plan_->length * simd_->vector_bytes, whole = plan_->padded * simd_->vector_bytes;
    const Line padded{scratch, scratch + whole + scratch_gap};
    if (inverse) std::swap(line.re, line.im);
    simd_->scale_line(padded, line, table_at(plan_->chirp), plan_->length);
    std::memset(padded.re + used, 0, whole - used);
    std::memset(padded.im + used, 0, whole - used);
    filter(padded, {response_.data(), response_.data() + response_.size() / 2}, ahead);
    simd_->scale_line(line, padded, table_at(plan_->chirp), plan_->length);
}

void LineTransform::visit(Line line, Way way, const SpectrumVisitor& visitor, std::size_t granule,
                          std::byte* scratch) const {
    Lookahead none;
    if (plan_->length > 1 && !plan_->uses_bluestein()) {
        run_stages(line, 0, {way.there, way.back, {}, &visitor, 0, granule, way.is_shared}, none);
        return;
    }
    if (way.there) run(line, false, scratch, none);
    visitor(line, 0, plan_->length);
    if (way.back) run(line, true, scratch, none);
}

void LineTransform::run_stages(Line line, std::size_t first_stage, const Work& work, Lookahead& ahead) const {
    const auto stages = std::span(plan_->stages).subspan(first_stage);
    const std::size_t length = stages[0].radix * stages[0].stride;
    const bool cached =
        stages.size() == 1 || 2 * length * simd_->vector_bytes <= cached_bytes || stages[0].stride % work.granule != 0;
    if (!cached && work.is_shared && operations_if_shared(length, simd_->vector_bytes) > 0) {
        share_stages(line, first_stage, work);
        return;
    }
    const auto run_stage = [&](const FftPlan::Stage& stage, bool inverse) {
        simd_->fft_stage(line, length, stage.radix, stage.stride, stage.stride, table_at(stage.twiddles), inverse,
                         ahead);
    };

    const std::size_t outer = cached ? stages.size() - (work.visitor != nullptr ? 0 : 1) : 1;
    for (std::size_t s = 0; work.forward && s < outer; ++s) run_stage(stages[s], false);
    if (!cached) {
        for (std::size_t first = 0; first < length; first += stages[0].stride) {
            Work part = work;
            part.first += first;
            run_stages(advanced(line, first * simd_->vector_bytes), first_stage + 1, part, ahead);
        }
    } else if (work.visitor != nullptr) {
        (*work.visitor)(line, work.first, length);
    } else if (work.forward && work.inverse) {
        simd_->filter_stage(line, length, stages.back().radix, advanced(work.factors, work.first * entry_bytes_ / 2),
                            ahead);
    } else {
        run_stage(stages.back(), work.inverse);
    }
    for (std::size_t s = outer; work.inverse && s-- > 0;) run_stage(stages[s], true);
}

void LineTransform::share_stages(Line line, std::size_t first_stage, const Work& work) const {
    const FftPlan::Stage& stage = plan_->stages[first_stage];
    const std::size_t length = stage.radix * stage.stride, vector = simd_->vector_bytes,
                      operations = operations_if_shared(length, vector);
    const auto run_stage = [&](bool inverse) {
        parallel_for(stage.stride, operations, [&](std::size_t first, std::size_t end, std::size_t) {
            Lookahead none;
            simd_->fft_stage(advanced(line, first * vector), length, stage.radix, stage.stride, end - first,
                             table_at(stage.twiddles + first * (stage.radix - 1)), inverse, none);
        });
    };
    if (work.forward) run_stage(false);
    parallel_for(stage.radix, operations, [&](std::size_t k, std::size_t end, std::size_t) {
        for (Lookahead none; k < end; ++k) {
            Work part = work;
            part.first += k * stage.stride;
            run_stages(advanced(line, k * stage.stride * vector), first_stage + 1, part, none);
        }
    });
    if (work.inverse) run_stage(true);
}

}  // namespace orrery::cpu
