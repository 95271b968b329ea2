#include "models/filter/block.hpp"

#include <algorithm>
#include <utility>

namespace orrery::filter {

Block::Block(const Programs& programs, std::size_t trajectories, std::size_t segment_steps)
    : programs_(programs),
      setup_(programs.setup),
      columns_(programs.columns),
      carried_(programs.target, {trajectories}, columns_.carried.width),
      measured_(programs.target, {trajectories}, segment_steps * setup_.system.sensor.size()),
      truth_(programs.target, {trajectories}, setup_.has_truth() ? segment_steps * setup_.states() : 0),
      signals_(programs.target, {setup_.data.shares_steps() ? 1 : trajectories},
               segment_steps * programs.known.width()),
      beliefs_(programs.target, {trajectories}, segment_steps * columns_.smoothing.width),
      record_(programs.target, {trajectories}, segment_steps * columns_.record.width),
      totals_(programs.target, {}, segment_steps * columns_.totals.width),
      ending_(programs.target, {trajectories}, columns_.ending.width),
      signal_values_(programs.known.graphs()) {
    if (programs.particles) cloud_.emplace(programs, trajectories, segment_steps);
    totals_.send();
}

std::size_t Block::columns_per_step(const Programs& programs) {
    const Setup& setup = programs.setup;
    return setup.system.sensor.size() + (setup.has_truth() ? setup.states() : 0) +
           (setup.data.shares_steps() ? 0 : programs.known.width()) + programs.columns.smoothing.width +
           programs.columns.record.width;
}

void Block::run(TrajectoryGroup& group, Range trajectories, const Segment& segment, double* segment_totals) {
    trajectories_ = trajectories;
    const std::size_t end = std::clamp(setup_.steps_to_run(trajectories), segment.steps.first, segment.steps.end());
    steps_ = {segment.steps.first, end - segment.steps.first};
    row_ = trajectories.first - group.trajectories.first;
    std::fill_n(segment_totals, segment.steps.count * columns_.totals.width, 0);
    if (steps_.count == 0 && !segment.is_last) return;
    load(group, segment);
    if (segment.forwards && steps_.count > 0) run_forwards();
    if (segment.forwards && steps_.count > 0 && cloud_)
        cloud_->run(group, trajectories_, steps_, ports_at(steps_.first));
    if (segment.forwards) segment.is_last ? find_final_estimate() : keep_for_smoother(group);
    if (segment.backwards && steps_.count > 0)
        programs_.smooth->run_steps({steps_.count, true}, {trajectories.count}, ports_at(steps_.first), {});
    unload(group, segment, segment_totals);
}

void Block::load(const TrajectoryGroup& group, const Segment& segment) {
    const std::size_t count = trajectories_.count;
    const auto fill_with_data = [&](const batch::ColumnBuffer& sheet, const StepData& series) {
        const TrajectoryData::Rows rows = setup_.data.rows(series, trajectories_, steps_);
        sheet.upload({0, steps_.count * series.width}, count, rows.first, rows.stride);
    };
    const auto fill_with_kept = [&](const batch::ColumnBuffer& sheet, const std::vector<double>& kept,
                                    std::size_t width) {
        if (!kept.empty())
            sheet.upload({0, steps_.count * width}, count, &kept[(row_ * group.steps + steps_.first) * width],
                         group.steps * width);
    };
    if (group.segments_done > 0) {
        carried_.upload({0, carried_.columns()}, count, &group.carried[row_ * carried_.columns()], carried_.columns());
    } else {
        const std::vector<double> none(carried_.columns() - columns_.draws.first);
        const StepData& mean = setup_.prior.mean;
        const std::size_t stride = mean.is_shared ? 0 : mean.width;
        carried_.upload({columns_.draws.first, none.size()}, count, none.data(), 0);
        if (mean)
            carried_.upload({columns_.belief.first, mean.width}, count, mean.numbers() + trajectories_.first * stride,
                            stride);
    }
    if (steps_.count == 0) return;
    if (setup_.data.measurements && segment.forwards) fill_with_data(measured_, setup_.data.measurements);
    if (setup_.data.truth) fill_with_data(truth_, setup_.data.truth);
    if (!segment.forwards) {
        fill_with_kept(beliefs_, group.beliefs, columns_.smoothing.width);
        fill_with_kept(truth_, group.true_states, setup_.states());
    }
    load_signals();
}

void Block::load_signals() {
    const bool are_shared = setup_.data.shares_steps();
    if (signals_.columns() == 0 || (are_shared && std::exchange(signals_at_, steps_.first) == steps_.first)) return;
    const Range owners = are_shared ? Range{0, 1} : trajectories_;
    const std::size_t columns = steps_.count * programs_.known.width();
    signals_.upload({0, columns}, owners.count, signal_values_.rows(setup_.data.known(owners, steps_)).data(), columns);
}

PortList Block::ports_at(std::size_t step) const {
    PortList ports;
    ports[notes] = {&beliefs_, 0, columns_.smoothing.width};
    ports[carried] = {&carried_};
    ports[measured] = {&measured_, 0, setup_.system.sensor.size()};
    ports[truth] = {&truth_, 0, setup_.states()};
    ports[signals] = {&signals_, 0, programs_.known.width()};
    ports[record] = {&record_, 0, columns_.record.width};
    ports[totals] = {&totals_, 0, columns_.totals.width};
    for (batch::Port& port : ports) port = port.at_step(step - steps_.first);
    return ports;
}

/// Runs the segment's steps, of which a trajectory's first has a program of its own.
void Block::run_variants(const Programs::Pair& programs) const {
    const auto run_from = [&](const batch::Program& program, std::size_t step, std::size_t end) {
        program.run_steps(
            {end - step}, {trajectories_.count}, ports_at(step),
            {simulating, static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(trajectories_.first)});
    };
    if (steps_.first == 0) run_from(*programs[1], 0, 1);
    run_from(*programs[0], std::max<std::size_t>(steps_.first, 1), steps_.end());
}

void Block::run_forwards() const {
    if (setup_.simulates) run_variants(programs_.simulate);
    if (!cloud_) run_variants(programs_.filter);
}

void Block::find_final_estimate() const {
    PortList ports = ports_at(steps_.first);
    ports[record] = {&ending_};
    programs_.final_estimate->run({trajectories_.count}, ports, {});
}

void Block::keep_for_smoother(TrajectoryGroup& group) const {
    const auto keep = [&](const batch::ColumnBuffer& sheet, std::vector<double>& kept, std::size_t width) {
        if (!kept.empty())
            sheet.download({0, steps_.count * width}, trajectories_.count,
                           &kept[(row_ * group.steps + steps_.first) * width], group.steps * width);
    };
    keep(beliefs_, group.beliefs, columns_.smoothing.width);
    keep(truth_, group.true_states, setup_.states());
}

void Block::add_statistics(TrajectoryGroup& group) {
    statistics_.resize(trajectories_.count * Columns::statistic_count);
    carried_.download(columns_.statistics, trajectories_.count, statistics_.data(), Columns::statistic_count);
    for (std::size_t at = 0; at < statistics_.size(); ++at) {
        const bool is_maximum = at % Columns::statistic_count == Columns::least_effective;
        double& total = group.statistics[row_ * Columns::statistic_count + at];
        total = is_maximum ? std::max(total, statistics_[at]) : total + statistics_[at];
    }
}

void Block::unload(TrajectoryGroup& group, const Segment& segment, double* segment_totals) {
    const std::size_t count = trajectories_.count, real = real_bytes(programs_.target.precision);
    if (segment.forwards) add_statistics(group);
    if (!group.carried.empty())
        carried_.download({0, columns_.statistics.first}, count, &group.carried[row_ * carried_.columns()],
                          carried_.columns());
    const std::size_t total_columns = steps_.count * columns_.totals.width;
    totals_.download({0, total_columns}, 1, segment_totals, total_columns);
    if (programs_.target.is_gpu()) return;
    for (Output& output : group.outputs) {
        const batch::Row& row = output.row;
        (output.is_final ? ending_ : record_)
            .get({row.field, output.is_final ? 1 : steps_.count, row.spacing}, count,
                 &output.rows[row_ * row.length() * real], row.length());
    }
}

void Block::download(const Output& output, const TakePiece& take) const {
    (output.is_final ? ending_ : record_).download_in_pieces(output.row, trajectories_.count, take);
}

void Block::download(Field field, double* rows) const {
    record_.download(field, trajectories_.count, rows, field.count);
}

}  // namespace orrery::filter
