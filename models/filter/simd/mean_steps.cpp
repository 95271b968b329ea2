#include "models/filter/linear/mean_steps.hpp"

#include "compute/cpu/simd/lanes.hpp"

namespace orrery::filter::ORRERY_ISA {
namespace {

using namespace cpu::ORRERY_ISA;
using Doubles [[gnu::aligned(1), gnu::may_alias]] = Vec<double>;

constexpr std::size_t width = lanes<double>;

[[gnu::always_inline]] inline Vec<double> load(const double* from) {
    return *reinterpret_cast<const Doubles*>(from);
}

[[gnu::always_inline]] inline void store(double* to, Vec<double> values) {
    *reinterpret_cast<Doubles*>(to) = values;
}

/// For so many vectors of columns. Two sums for each halve the wait for the one before.
template <std::size_t vectors>
[[gnu::always_inline]] inline void add_columns(double* to, const double* from, const double* row, std::size_t depth,
                                               const double* matrix, std::size_t stride) {
    Vec<double> even[vectors] = {}, odd[vectors] = {};  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t v = 0; v < vectors && from != nullptr; ++v) even[v] = load(from + v * width);
    std::size_t k = 0;
    for (; k + 1 < depth; k += 2, matrix += 2 * stride) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v) {
            even[v] += row[k] * load(matrix + v * width);
            odd[v] += row[k + 1] * load(matrix + stride + v * width);
        }
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
        if (k < depth) even[v] += row[k] * load(matrix + v * width);
        store(to + v * width, depth > 1 ? even[v] + odd[v] : even[v]);
    }
}

[[gnu::always_inline]] inline void add_row(double* to, const double* from, const double* row, std::size_t depth,
                                           const double* matrix, std::size_t stride) {
    std::size_t at = 0;
    const auto part_of = [&](const double* all) { return all == nullptr ? all : all + at; };
    for (; at + 4 * width <= stride; at += 4 * width)
        add_columns<4>(to + at, part_of(from), row, depth, matrix + at, stride);
    for (; at < stride; at += width) add_columns<1>(to + at, part_of(from), row, depth, matrix + at, stride);
}

void add_row_product(double* to, const double* from, const double* row, std::size_t depth, const double* matrix,
                     std::size_t stride) {
    add_row(to, from, row, depth, matrix, stride);
}

/// The sizes are constants if they are given here, which removes the loops of a small filter.
template <std::size_t fixed_states, std::size_t fixed_components>
void take_steps_of(const MeanSteps& given) {
    const MeanSteps job = given;  // A copy cannot alias the rows.
    const std::size_t n = fixed_states > 0 ? fixed_states : job.states,
                      m = fixed_states > 0 ? fixed_components : job.components,
                      across = fixed_states > 0 ? 8 : job.state_stride,
                      down = fixed_states > 0 ? 8 : job.component_stride;
    double* const used = job.scratch + across;
    const double* mean = job.mean_before;
    for (std::size_t k = 0; k < job.count; ++k) {
        if (job.f_transposed != nullptr) {
            add_row(job.scratch, nullptr, mean, n, job.f_transposed, across);
            mean = job.scratch;
        }
        double* const innovation = job.innovations + k * down;
        add_row(innovation, job.offset, mean, n, job.h_transposed, down);
        for (std::size_t j = 0; j < m; ++j) {
            const double measured = job.measurements[k * m + j];
            innovation[j] = measured - innovation[j];
            used[j] = __builtin_expect(__builtin_isnan(measured), 0) != 0 ? 0 : innovation[j];
        }
        add_row(job.means + k * across, mean, used, m, job.gain, across);
        mean = job.means + k * across;

        double* const whitened = job.whitened + k * down;
        add_row(whitened, nullptr, used, m, job.whitening, down);
        double nis = 0;
        for (std::size_t j = 0; j < m; ++j) nis += whitened[j] * whitened[j];
        job.nis[k] = nis;
    }
}

void take_steps(const MeanSteps& job) {
    // A level, and positions with their velocities along one to three axes.
    if (job.states == 1 && job.components == 1) return take_steps_of<1, 1>(job);
    if (job.states == 2 && job.components == 1) return take_steps_of<2, 1>(job);
    if (job.states == 4 && job.components == 2) return take_steps_of<4, 2>(job);
    if (job.states == 6 && job.components == 3) return take_steps_of<6, 3>(job);
    take_steps_of<0, 0>(job);
}

}  // namespace

const MeanKernels& kernels_of_means() {
    static constexpr MeanKernels kernels{take_steps, add_row_product};
    return kernels;
}

}  // namespace orrery::filter::ORRERY_ISA
