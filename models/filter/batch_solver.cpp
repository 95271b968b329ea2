#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "compute/workers.hpp"
#include "models/filter/block.hpp"
#include "models/filter/result_writer.hpp"

namespace orrery::filter {
namespace {

/// The segments depend only on the problem, because each segment's statistics are rounded together.
std::vector<Segment> segments_of(const Setup& setup, std::size_t steps) {
    const std::size_t length = std::clamp<std::size_t>(100'000'000 / std::max<std::size_t>(setup.particles, 1), 1, 256);
    std::vector<Segment> segments;
    for (std::size_t first = 0; first < steps; first += length)
        segments.push_back({{first, std::min(length, steps - first)}});
    segments.back().is_last = true;
    segments.back().backwards = setup.smooths;
    for (std::size_t k = segments.size() - 1; setup.smooths && k-- > 0;)
        segments.push_back({segments[k].steps, false, true});
    return segments;
}

/// Takes groups of trajectories through all segments, one segment per call of `advance`. The blocks of a group are
/// shared among threads or GPUs.
class BatchSolver : public Solver {
public:
    BatchSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          team_(target, divide_up(setup.data.count, setup.particles > 0 ? 1 : batch::ColumnBuffer::device_tile)),
          programs_(setup, target),
          segments_(segments_of(setup, setup.data.steps)),
          writer_(setup, programs_.columns, target.precision, sink),
          diagnostics_(setup, programs_.columns, target.precision, sink) {
        target.is_gpu() ? make_gpu_blocks() : make_cpu_blocks();
    }

    void start() override { writer_.publish_inputs(); }
    void visit(Archive& state) override {
        state(group_, writer_, diagnostics_);
        if (state.is_loading() && group_.segments_done > 0) segments_ = segments_of(setup_, group_.steps);
    }

    [[nodiscard]] bool is_finished() const override { return group_.trajectories.first == setup_.data.count; }

    void advance(Budget& /*budget*/) override {
        if (group_.segments_done == 0) begin_group();
        run_segment(segments_[group_.segments_done]);
        if (++group_.segments_done < segments_.size()) return;
        writer_.finish_group(group_);
        diagnostics_.add_group(group_, group_.steps);
        group_.trajectories = {group_.trajectories.end(), 0};
        group_.segments_done = 0;
    }

    [[nodiscard]] Progress progress() const override {
        const auto [first, count] = group_.trajectories;
        const std::size_t all = setup_.data.count;
        return {static_cast<double>(first * segments_.size() + count * group_.segments_done) /
                    static_cast<double>(all * segments_.size()),
                all > 1 ? fmt::format("{} of {} trajectories", first + count, all) : "filtering"};
    }

    void flush() override {
        if (group_.trajectories.first > 0) writer_.publish_scores();
    }

    void finish(bool is_complete) override {
        if (is_complete) diagnostics_.conclude(writer_.innovations());
    }

private:
    [[nodiscard]] std::size_t segment_steps() const { return segments_[0].steps.count; }

    /// The host memory that a group needs for each trajectory.
    [[nodiscard]] std::size_t host_bytes() const {
        const Columns& columns = programs_.columns;
        const bool keeps_particles = segments_.size() > 1 || setup_.store == Store::full;
        const std::size_t kept_steps = segments_.size() > 1 && setup_.smooths ? setup_.data.steps : 0,
                          n = setup_.states();
        return 8 * (segment_steps() * columns.record.width + kept_steps * (columns.smoothing.width + n) +
                    4 * columns.carried.width + (keeps_particles ? 2 * setup_.particles * (n + 1) : 0));
    }

    void make_cpu_blocks() {
        // The block size does not depend on threads or SIMD width, because each block's totals are rounded together.
        const std::size_t size = std::min<std::size_t>(setup_.particles > 0 ? 1 : 32, setup_.data.count);
        const bool is_one_job = setup_.particles > batch::Program::members_a_thread || size == setup_.data.count;
        blocks_.emplace(
            team_,
            [&](const Target&, std::size_t) { return std::make_unique<Block>(programs_, size, segment_steps()); },
            !is_one_job);
        constexpr std::size_t work_per_advance = 1'000'000'000, max_bytes = 16U << 20U;
        const std::size_t each =
            std::min(work_per_advance / (segment_steps() * programs_.work + 1000), max_bytes / host_bytes());
        group_size_ = blocks_->size() * size * std::max<std::size_t>(each / size, 1);
    }

    void make_gpu_blocks() {
        constexpr std::size_t max_bytes = 1U << 30U;
        const std::size_t particles = round_up(setup_.particles, batch::ColumnBuffer::device_tile);
        // Rows on their way to and from the device need as much again.
        const std::size_t real = real_bytes(target_.precision),
                          own_bytes = real * (segment_steps() * Block::columns_per_step(programs_) +
                                              programs_.columns.carried.width + programs_.columns.ending.width),
                          scratch_bytes =
                              real * (segment_steps() * programs_.scratch_per_step + 2 * programs_.trajectory_scratch),
                          bytes = 2 * own_bytes + scratch_bytes +
                                  (particles > 0 ? particles * Cloud::bytes_per_particle(programs_) : 0);
        const std::size_t wanted = std::min(
            {divide_up(setup_.data.count, team_.size()), std::size_t{1} << 17U, max_bytes / (own_bytes + host_bytes()),
             std::min(4 * max_bytes, target_.stream->device().limits().buffer_bytes) / bytes});
        for (std::size_t m = 1; m < team_.size(); ++m) helpers_programs_.emplace_back(setup_, team_[m]);
        const std::size_t size = items_that_fit(target_, wanted, bytes, batch::ColumnBuffer::device_tile);
        blocks_.emplace(team_, [&](const Target&, std::size_t m) {
            return std::make_unique<Block>(m == 0 ? programs_ : helpers_programs_[m - 1], size, segment_steps());
        });
        group_size_ = team_.size() * (*blocks_)[0].capacity();
    }

    void begin_group() {
        const std::size_t count = group_.trajectories.count =
            std::min(group_size_, setup_.data.count - group_.trajectories.first);
        const Columns& columns = programs_.columns;
        group_.steps = setup_.steps_to_run(group_.trajectories);
        segments_ = segments_of(setup_, group_.steps);
        group_.carried.clear();
        group_.beliefs.clear();
        group_.true_states.clear();
        group_.statistics.assign(count * Columns::statistic_count, 0);
        if (segments_.size() == 1) return;
        group_.carried.assign(count * columns.carried.width, 0);
        group_.notes.resize(count * TrajectoryGroup::kept_notes);
        group_.particles.resize(count * setup_.particles * (setup_.states() + 1));
        group_.beliefs.resize(count * group_.steps * columns.smoothing.width);
        group_.true_states.resize(setup_.smooths ? count * group_.steps * columns.true_state.count : 0);
    }

    void run_segment(const Segment& segment) {
        const Columns& columns = programs_.columns;
        const std::size_t count = group_.trajectories.count, size = (*blocks_)[0].capacity(),
                          blocks = divide_up(count, size), totals = segment.steps.count * columns.totals.width,
                          kept_particles = setup_.store == Store::full ? count * setup_.particles : 0;
        const std::size_t real = real_bytes(target_.precision);
        writer_.list_outputs(group_, segment);
        for (Output& output : group_.outputs)
            output.rows.resize(target_.is_cpu() ? count * output.row.length() * real : 0);
        group_.totals.resize(blocks * totals);
        group_.final_particles.resize(kept_particles * setup_.states());
        group_.log_weights.resize(kept_particles);
        group_.offspring.assign(kept_particles, 0);

        blocks_->share(blocks, count * segment.steps.count * programs_.work, [&](Block& block, std::size_t k) {
            block.run(group_, {group_.trajectories.first + k * size, std::min(size, count - k * size)}, segment,
                      group_.totals.data() + k * totals);
        });
        if (segment.forwards) diagnostics_.restart_if_needed(group_, segment.steps.end());
        for (const Output& output : group_.outputs) {
            if (target_.is_cpu()) writer_.write_rows(output, group_.trajectories.first, output.rows);
            // A group has at most one block for each device, so device k still holds block k.
            for (std::size_t k = 0; k < blocks && target_.is_gpu(); ++k) {
                (*blocks_)[k].download(output, [&](std::size_t offset, std::span<const std::byte> rows) {
                    writer_.write_rows(
                        output, group_.trajectories.first + k * size + offset / (output.row.length() * real), rows);
                });
            }
        }
        writer_.add_segment(group_, segment);
    }

    const Setup& setup_;
    const Target& target_;
    Team team_;
    Programs programs_;
    std::deque<Programs> helpers_programs_;
    std::vector<Segment> segments_;
    ResultWriter writer_;
    Diagnostics diagnostics_;
    std::optional<Workers<Block>> blocks_;
    std::size_t group_size_ = 0;
    TrajectoryGroup group_;
};

}  // namespace

std::unique_ptr<Solver> make_batch_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<BatchSolver>(setup, target, sink);
}

}  // namespace orrery::filter
