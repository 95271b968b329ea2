#include "compute/cpu/line_pass.hpp"

#include <algorithm>

#include "compute/cpu/threads.hpp"
#include "compute/grid/leaves.hpp"

namespace orrery::cpu {
namespace {

/// A field up to this size stays in the second-level cache, and fetching ahead would only cost.
constexpr std::size_t cached_field_bytes = std::size_t{256} << 10U;

/// A bundle above this size would push itself out of that cache if the next were fetched beside it.
constexpr std::size_t largest_fetched_bundle = std::size_t{128} << 10U;

}  // namespace

LinePass::LinePass(const GridLayout& layout, const Tiling& tiling, const Sweep& sweep, const LineTransform& transform,
                   const AlignedMemory& field, std::size_t components)
    : layout_(layout),
      simd_(simd_kernels(layout.precision)),
      tiling_(tiling),
      sweep_(sweep),
      transform_(transform),
      field_(field),
      planes_(2 * components),
      line_bytes_(round_up(round_up(sweep.along.count, simd_.lanes) * simd_.vector_bytes, cache_line) +
                  5 * cache_line) {
    const std::array<std::size_t, 3> vectors{sweep.along.count, 1, simd_.lanes};
    const std::size_t piece = vectors[static_cast<std::size_t>(sweep.access)];
    piece_bytes_ = piece * simd_.vector_bytes;
    pieces_ = divide_up(sweep.along.count, piece);
}

void LinePass::add_program(LineProgram& program, const Call& call) {
    steps_.push_back({.program = &program, .call = &call});
    if (std::ranges::count(programs_, &program) == 0) programs_.push_back(&program);
}

Planes LinePass::home_of(const Bundle& bundle) const {
    return {field_.data() + tiling_.offset_of(sweep_, bundle), tiling_.plane_bytes()};
}

void LinePass::run(std::vector<Scratch>& scratch) const {
    const std::size_t bytes = planes_ * line_bytes_ + transform_.scratch_bytes();
    const bool fetch = field_.size() > cached_field_bytes && planes_ * line_bytes_ <= largest_fetched_bundle;
    const std::size_t operations = planes_ * steps_.size() * layout_.point_count() * layout_.trajectories;
    scratch.resize(std::max(scratch.size(), thread_count()));
    parallel_for(sweep_.bundles(), operations, [&](std::size_t begin, std::size_t end, std::size_t thread) {
        Scratch& own = scratch[thread];
        if (own.lines.size() < bytes) own.lines = AlignedMemory(bytes);
        for (std::size_t index = begin; index < end; ++index) {
            const bool has_next = fetch && index + 1 < sweep_.bundles();
            run_bundle(bundle_at(sweep_, index), thread, own.lines.data(),
                       has_next ? lookahead_for(bundle_at(sweep_, index + 1), own.wanted) : Lookahead());
        }
    });
}

Lookahead LinePass::lookahead_for(const Bundle& bundle, PrefetchList& wanted) const {
    const Planes home = home_of(bundle);
    for (std::size_t p = 0; p < planes_; ++p) {
        if (pieces_ == 1) wanted.add(home[p], piece_bytes_);
        // A piece that starts within a cache line came with the bundle before.
        const bool fresh = pieces_ > 1 && reinterpret_cast<std::uintptr_t>(home[p]) % cache_line == 0;
        for (std::size_t at = 0; fresh && at < piece_bytes_; at += cache_line)
            wanted.add(home[p] + at, pieces_, sweep_.along.bytes);
    }
    for (const LineProgram* program : programs_) {
        program->for_own_tables(bundle, [&](const std::byte* start, std::size_t bytes) { wanted.add(start, bytes); });
    }
    return wanted.take();
}

void LinePass::run_bundle(const Bundle& bundle, std::size_t thread, std::byte* scratch, Lookahead ahead) const {
    const bool gathered = sweep_.access != Sweep::Access::in_place;
    const Planes home = home_of(bundle), lines = gathered ? Planes{scratch, line_bytes_} : home;
    if (gathered) move_lines(lines, home, true);
    for (const Step& step : steps_) {
        if (step.program != nullptr) {
            step.program->run(thread, bundle, *step.call, {&lines, 1}, lines);
            continue;
        }
        for (std::size_t p = 0; p < planes_; p += 2) {
            if (step.factors != nullptr) {
                transform_.filter({lines[p], lines[p + 1]}, {(*step.factors)[p].data(), (*step.factors)[p + 1].data()},
                                  ahead);
            } else {
                transform_.run({lines[p], lines[p + 1]}, step.inverse, scratch + planes_ * line_bytes_, ahead);
            }
        }
    }
    if (gathered) move_lines(lines, home, false);
}

void LinePass::move_lines(const Planes& lines, const Planes& home, bool gather) const {
    const auto move = sweep_.access == Sweep::Access::transposed ? simd_.transpose_tiles : simd_.copy_vectors;
    for (std::size_t p = 0; p < planes_; ++p) {
        if (gather) {
            move(lines[p], piece_bytes_, home[p], sweep_.along.bytes, pieces_);
        } else {
            move(home[p], sweep_.along.bytes, lines[p], piece_bytes_, pieces_);
        }
    }
}

std::vector<AlignedMemory> filter_factors(const Hoisted& graph, const GridLayout& layout, std::size_t axis) {
    if (layout.plans[axis].uses_bluestein()) return {};
    const auto is_factor = [&](const Real& node) { return node->op == Op::table && node->dependence == 1U << axis; };
    const Vector field = input(0, graph.outputs.size() / 2);
    std::vector<Real> factors;
    for (std::size_t c = 0; c < field.size(); ++c) {
        const auto& parts = graph.outputs[2 * c]->arguments;
        if (parts.size() != 4 || !is_factor(parts[0]) || !is_factor(parts[1])) return {};
        const Complex product = Complex(parts[0], parts[1]) * field[c];
        if (!product.re.same_as(graph.outputs[2 * c]) || !product.im.same_as(graph.outputs[2 * c + 1])) return {};
        for (const Real& table : {parts[0], parts[1]})
            factors.push_back(graph.tables[static_cast<std::size_t>(table->slot)]);
    }
    std::vector<AlignedMemory> tables;
    std::vector<std::byte*> destinations;
    for (std::size_t p = 0; p < factors.size(); ++p) {
        destinations.push_back(tables.emplace_back(layout.points[axis] * real_bytes(layout.precision)).data());
    }
    tabulate(factors, layout, loops_over(layout, 1U << axis), layout.precision, destinations);
    return tables;
}

}  // namespace orrery::cpu
