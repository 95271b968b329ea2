#include "compute/cpu/line_program.hpp"

#include "compute/cpu/threads.hpp"
#include "compute/grid/leaves.hpp"

namespace orrery::cpu {

LineProgram::LineProgram(const Hoisted& graph, const GridLayout& layout, const Sweep& sweep, TableCache& cache)
    : layout_(&layout),
      simd_(&simd_kernels(layout.precision)),
      sweep_(sweep),
      program_(graph.outputs, 1U << sweep.along.axis, layout.precision) {
    // Tables over the same axes are made together: they mostly share their subexpressions.
    std::map<Dependence, std::pair<std::vector<Real>, std::vector<std::byte*>>> missing;
    for (const Real& table : graph.tables) {
        auto& cached = cache[{table->id, sweep.along.axis}];
        auto memory = cached.lock();
        if (!memory) {
            const std::size_t entries = turns_of(table_loops(sweep, table->dependence, simd_->lanes));
            cached = memory = std::make_shared<AlignedMemory>(entries * real_bytes(layout.precision));
            missing[table->dependence].first.push_back(table);
            missing[table->dependence].second.push_back(memory->data());
        }
        const Dependence along = 1U << sweep.along.axis;
        if ((table->dependence & along) != 0 && table->dependence != along)
            streamed_tables_.emplace_back(memory->data(), table->dependence);
        tables_.push_back(std::move(memory));
    }
    for (const auto& [dependence, job] : missing) {
        tabulate(job.first, layout, table_loops(sweep, dependence, simd_->lanes), layout.precision, job.second);
    }
    for (std::size_t k = 0; k < program_.leaves().size(); ++k) {
        const auto& [node, fixed] = program_.leaves()[k];
        if (node->op == Op::noise && node->slot % 2 == 0) noise_leaves_.push_back(k);
        if (node->op != Op::noise && !fixed) moving_leaves_.push_back(k);
    }
}

void LineProgram::prepare_threads() {
    storing_.resize(std::max(storing_.size(), thread_count()));
    consuming_.resize(storing_.size());
}

BlockProgram::Frame& LineProgram::start(std::optional<BlockProgram::Frame>& frame, const Bundle& bundle,
                                        const Call& call, std::span<const Planes> inputs) const {
    if (!frame) frame.emplace(program_);
    for (std::size_t k = 0; k < program_.leaves().size(); ++k) {
        const Real& node = program_.leaves()[k].node;
        const auto slot = static_cast<std::size_t>(node->slot);
        if (node->op == Op::input) {
            frame->leaf(k) = inputs[field_of(node)][plane_of(node)];
        } else if (node->op == Op::table) {
            frame->leaf(k) =
                tables_[slot]->data() + table_offset(sweep_, node->dependence, bundle) * simd_->vector_bytes;
        } else if (node->op == Op::uniform) {
            frame->fill(k, call.uniforms[slot]);
        } else if (node->op == Op::per_trajectory) {
            const std::size_t trajectories = layout_->trajectories, each = call.per_trajectory->count;
            with_real_type(layout_->precision, [&]<class T>(T) {
                for (std::size_t lane = 0; lane < simd_->lanes; ++lane) {
                    const std::size_t m =
                        sweep_.lanes_are_trajectories() ? bundle.tile * simd_->lanes + lane : bundle.group;
                    reinterpret_cast<T*>(frame->leaf(k))[lane] =
                        static_cast<T>(call.per_trajectory->values[std::min(m, trajectories - 1) * each + slot]);
                }
            });
        }
    }
    return *frame;
}

void LineProgram::run_block(BlockProgram::Frame& frame, const Bundle& bundle, const Call& call, std::size_t first,
                            std::size_t vectors) const {
    for (const std::size_t k : noise_leaves_) {
        const auto word = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
        const auto stride = [&](const Sweep::Direction& direction) {
            return direction.axis == Sweep::Direction::none ? 0 : layout_->point_stride(direction.axis);
        };
        const std::size_t first_lane = bundle.tile * simd_->lanes;
        const bool ensemble = sweep_.lanes_are_trajectories();
        const DrawSites sites{.seed = layout_->seed,
                              .draw = call.draw,
                              .component = static_cast<std::uint32_t>(program_.leaves()[k].node->slot / 2),
                              .point = word(first * stride(sweep_.along) + first_lane * stride(sweep_.across) +
                                            bundle.level * stride(sweep_.levels)),
                              .point_per_vector = word(stride(sweep_.along)),
                              .point_per_lane = word(stride(sweep_.across)),
                              .trajectory = word(call.first_trajectory + (ensemble ? first_lane : bundle.group)),
                              .trajectory_per_lane = ensemble ? 1U : 0U};
        simd_->normal_draws({frame.leaf(k), frame.leaf(k + 1)}, sites, vectors);
    }
    frame.run(vectors);
    for (const std::size_t k : moving_leaves_) frame.leaf(k) += vectors * simd_->vector_bytes;
}

void LineProgram::run(std::size_t thread, const Bundle& bundle, const Call& call, std::span<const Planes> inputs,
                      Planes outputs) {
    auto& frame = start(storing_[thread], bundle, call, inputs);
    for (std::size_t first = 0; first < sweep_.along.count; first += block_vectors) {
        for (std::size_t k = 0; k < program_.output_count(); ++k)
            frame.output(k) = outputs[k] + first * simd_->vector_bytes;
        run_block(frame, bundle, call, first, std::min(block_vectors, sweep_.along.count - first));
    }
}

void LineProgram::run(std::size_t thread, const Bundle& bundle, const Call& call, std::span<const Planes> inputs,
                      const Consumer& take) {
    auto& frame = start(consuming_[thread], bundle, call, inputs);
    for (std::size_t first = 0; first < sweep_.along.count; first += block_vectors) {
        const std::size_t vectors = std::min(block_vectors, sweep_.along.count - first);
        run_block(frame, bundle, call, first, vectors);
        for (std::size_t k = 0; k < program_.output_count(); ++k) take(k, first, vectors, frame.output(k));
    }
}

}  // namespace orrery::cpu
