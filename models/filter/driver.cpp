#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "compute/base/stopwatch.hpp"
#include "compute/cpu/threads.hpp"
#include "models/batches.hpp"
#include "models/filter/block.hpp"
#include "models/filter/report.hpp"

namespace orrery::filter {
namespace {

/// They follow from the problem alone, since the tallies of a leg are rounded together.
std::vector<Leg> legs_of(const Setup& setup) {
    const std::size_t steps = setup.data.steps,
                      length = std::clamp<std::size_t>(100'000'000 / std::max<std::size_t>(setup.particles, 1), 1, 256);
    std::vector<Leg> legs;
    for (std::size_t first = 0; first < steps; first += length)
        legs.push_back({{first, std::min(length, steps - first)}});
    legs.back().backwards = setup.smooths;
    for (std::size_t k = legs.size() - 1; setup.smooths && k-- > 0;) legs.push_back({legs[k].steps, false, true});
    return legs;
}

class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume)
        : setup_(setup),
          target_(target),
          sink_(sink),
          team_(target, divide_up(setup.data.count, setup.particles > 0 ? 1 : batch::ColumnBuffer::device_tile)),
          programs_(setup, target),
          legs_(legs_of(setup)),
          report_(setup, programs_.columns, target.precision, sink, resume),
          findings_(setup, programs_.columns, target.precision, sink, resume) {
        if (resume != nullptr) wave_.restore(*resume);
        target.stream != nullptr ? fit_device() : fit_cpu();
    }

    bool run() {
        const std::size_t count = setup_.data.count;
        for (Stopwatch since_scores; wave_.trajectories.first < count;) {
            if (!sink_.may_go_on([&] { return checkpoint(); })) return false;
            if (wave_.legs_done == 0) begin_wave();
            run_leg(legs_[wave_.legs_done]);
            const double share = static_cast<double>(++wave_.legs_done) / static_cast<double>(legs_.size());
            sink_.progress(
                (static_cast<double>(wave_.trajectories.first) +
                 share * static_cast<double>(wave_.trajectories.count)) /
                    static_cast<double>(count),
                count > 1 ? fmt::format("{} of {} trajectories", wave_.trajectories.end(), count) : "filtering");
            if (wave_.legs_done < legs_.size()) continue;
            report_.finish_wave(wave_);
            findings_.take_wave(wave_);
            if (sink_.is_watched() && (wave_.trajectories.first == 0 || since_scores.seconds() > 0.2)) {
                report_.publish_scores();
                since_scores.restart();
            }
            wave_.trajectories = {wave_.trajectories.end(), 0};
            wave_.legs_done = 0;
        }
        report_.publish_scores();
        findings_.conclude(report_.innovations());
        return true;
    }

private:
    [[nodiscard]] std::size_t leg_steps() const { return legs_[0].steps.count; }

    /// What a wave holds on the host for a trajectory.
    [[nodiscard]] std::size_t host_bytes() const {
        const Columns& columns = programs_.columns;
        const bool keeps_particles = legs_.size() > 1 || setup_.store == Store::full;
        const std::size_t kept_steps = legs_.size() > 1 && setup_.smooths ? setup_.data.steps : 0, n = setup_.states();
        return 8 * (leg_steps() * columns.record.width + kept_steps * (columns.smoothing.width + n) +
                    4 * columns.carried.width + (keeps_particles ? 2 * setup_.particles * (n + 1) : 0));
    }

    void fit_cpu() {
        // Blocks have one size whatever the threads and the instruction set, since their totals are rounded together.
        const std::size_t size = std::min<std::size_t>(setup_.particles > 0 ? 1 : 32, setup_.data.count);
        const bool is_one_job = setup_.particles > batch::Program::members_a_thread || size == setup_.data.count;
        const std::size_t threads = is_one_job ? 1 : cpu::thread_count();
        for (std::size_t thread = 0; thread < threads; ++thread) blocks_.emplace_back(programs_, size, leg_steps());
        constexpr std::size_t work_a_turn = 1'000'000'000, most_bytes = 16U << 20U;
        const std::size_t each =
            std::min(work_a_turn / (leg_steps() * programs_.work + 1000), most_bytes / host_bytes());
        wave_size_ = threads * size * std::max<std::size_t>(each / size, 1);
    }

    void fit_device() {
        constexpr std::size_t most_bytes = 1U << 30U;
        const std::size_t particles = round_up(setup_.particles, batch::ColumnBuffer::device_tile);
        const std::size_t own_bytes = real_bytes(target_.precision) *
                                      (leg_steps() * Block::columns_a_step(programs_) +
                                       programs_.columns.carried.width + 2 * programs_.trajectory_scratch),
                          bytes = own_bytes + (particles > 0 ? particles * Cloud::bytes_a_particle(programs_) : 0);
        const std::size_t wanted = std::min(
            {divide_up(setup_.data.count, team_.size()), std::size_t{1} << 17U, most_bytes / (own_bytes + host_bytes()),
             std::min(2 * most_bytes, target_.stream->device().limits().buffer_bytes) / bytes});
        for (std::size_t m = 1; m < team_.size(); ++m) helpers_programs_.emplace_back(setup_, team_[m]);
        make_to_fit(target_, wanted, bytes, batch::ColumnBuffer::device_tile, [&](std::size_t size) {
            blocks_.clear();
            blocks_.emplace_back(programs_, size, leg_steps());
            for (const Programs& programs : helpers_programs_) blocks_.emplace_back(programs, size, leg_steps());
        });
        wave_size_ = team_.size() * blocks_[0].capacity();
    }

    [[nodiscard]] Checkpoint checkpoint() {
        Checkpoint state;
        wave_.save(state);
        report_.save(state);
        findings_.save(state);
        if (wave_.trajectories.first > 0) report_.publish_scores();
        return state;
    }

    void begin_wave() {
        const std::size_t count = wave_.trajectories.count =
            std::min(wave_size_, setup_.data.count - wave_.trajectories.first);
        const Columns& columns = programs_.columns;
        wave_.tallies.assign(count * Columns::tally_count, 0);
        if (legs_.size() == 1) return;
        wave_.carried.assign(count * columns.carried.width, 0);
        wave_.notes.resize(count * Wave::kept_notes);
        wave_.particles.resize(count * setup_.particles * (setup_.states() + 1));
        wave_.beliefs.resize(count * setup_.data.steps * columns.smoothing.width);
        wave_.true_states.resize(setup_.smooths ? count * setup_.data.steps * columns.true_state.count : 0);
    }

    void run_leg(const Leg& leg) {
        const Columns& columns = programs_.columns;
        const std::size_t count = wave_.trajectories.count, size = blocks_[0].capacity(),
                          blocks = divide_up(count, size), totals = leg.steps.count * columns.totals.width,
                          kept_particles = setup_.store == Store::full ? count * setup_.particles : 0;
        wave_.tracks.resize(columns.tracks.size());
        for (std::size_t t = 0; t < columns.tracks.size(); ++t)
            wave_.tracks[t].resize(count * leg.steps.count * columns.tracks[t].field.count *
                                   real_bytes(target_.precision));
        wave_.totals.resize(blocks * totals);
        wave_.final_beliefs.resize(count * columns.belief.count);
        wave_.final_particles.resize(kept_particles * setup_.states());
        wave_.log_weights.resize(kept_particles);
        wave_.offspring.assign(kept_particles, 0);

        const std::size_t operations = blocks_.size() > 1 ? count * leg.steps.count * programs_.work : 0;
        for_each_block(team_, blocks, operations, [&](std::size_t k, std::size_t worker) {
            blocks_[worker].run(wave_, {wave_.trajectories.first + k * size, std::min(size, count - k * size)}, leg,
                                wave_.totals.data() + k * totals);
        });
        if (leg.forwards) findings_.start_again_if_that_helps(wave_, leg.steps.end());
        report_.take_leg(wave_, leg);
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    Team team_;
    Programs programs_;
    std::deque<Programs> helpers_programs_;
    std::vector<Leg> legs_;
    Report report_;
    Findings findings_;
    std::vector<Block> blocks_;
    std::size_t wave_size_ = 0;
    Wave wave_;
};

}  // namespace

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink, resume).run();
}

}  // namespace orrery::filter
