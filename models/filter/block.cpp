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
      totals_(programs.target, {}, segment_steps * columns_.totals.width) {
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
    steps_ = segment.steps;
    row_ = trajectories.first - group.trajectories.first;
    load(group, segment);
    if (segment.forwards) run_forwards(group);
    for (std::size_t step = steps_.end(); segment.backwards && step-- > steps_.first;)
        programs_.smooth->run({trajectories.count}, ports_at(step), {});
    unload(group, segment, segment_totals);
}

void Block::load(const TrajectoryGroup& group, const Segment& segment) {
    const std::size_t count = trajectories_.count;
    const auto fill = [&](const batch::ColumnBuffer& sheet, std::size_t columns, const double* rows,
                          std::size_t stride) {
        sheet.put({0, columns}, 0, count, rows, stride);
        sheet.send(count);
    };
    const auto fill_with_data = [&](const batch::ColumnBuffer& sheet, const StepData& series) {
        const TrajectoryData::Rows rows = setup_.data.rows(series, trajectories_, steps_);
        fill(sheet, steps_.count * series.width, rows.first, rows.stride);
    };
    const auto fill_with_kept = [&](const batch::ColumnBuffer& sheet, const std::vector<double>& kept,
                                    std::size_t width) {
        if (!kept.empty())
            fill(sheet, steps_.count * width, &kept[(row_ * setup_.data.steps + steps_.first) * width],
                 setup_.data.steps * width);
    };
    if (group.segments_done > 0) {
        fill(carried_, carried_.columns(), &group.carried[row_ * carried_.columns()], carried_.columns());
    } else {
        const std::vector<double> none(carried_.columns() - columns_.draws.first);
        const StepData& mean = setup_.prior.mean;
        const std::size_t stride = mean.is_shared ? 0 : mean.width;
        carried_.put({columns_.draws.first, none.size()}, 0, count, none.data(), 0);
        if (mean)
            carried_.put({columns_.belief.first, mean.width}, 0, count, mean.numbers() + trajectories_.first * stride,
                         stride);
        carried_.send(count);
    }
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
    signals_.put({0, columns}, 0, owners.count, programs_.known.rows(setup_.data.known(owners, steps_)).data(),
                 columns);
    signals_.send(owners.count);
}

PortList Block::ports_at(std::size_t step) const {
    const std::size_t k = step - steps_.first;
    PortList ports;
    ports[notes] = {&beliefs_, k * columns_.smoothing.width};
    ports[carried] = {&carried_};
    ports[measured] = {&measured_, k * setup_.system.sensor.size()};
    ports[truth] = {&truth_, k * setup_.states()};
    ports[signals] = {&signals_, k * programs_.known.width()};
    ports[record] = {&record_, k * columns_.record.width};
    ports[totals] = {&totals_, k * columns_.totals.width};
    return ports;
}

void Block::run_forwards(TrajectoryGroup& group) {
    const std::size_t count = trajectories_.count;
    if (cloud_) cloud_->load(group, trajectories_, steps_);
    for (std::size_t step = steps_.first; step < steps_.end(); ++step) {
        const PortList ports = ports_at(step);
        const std::size_t first = step == 0 ? 1 : 0;
        const batch::RngCounter rng{simulating, static_cast<std::uint32_t>(step),
                                    static_cast<std::uint32_t>(trajectories_.first)};
        if (setup_.simulates) programs_.simulate.at(first)->run({count}, ports, rng);
        cloud_ ? cloud_->advance(ports, step) : programs_.filter.at(first)->run({count}, ports, rng);
    }
    if (cloud_) cloud_->unload(group);

    carried_.fetch(count);
    for (std::size_t at = 0; at < count * Columns::statistic_count; ++at) {
        const std::size_t statistic = at % Columns::statistic_count;
        const double amount = carried_.at(at / Columns::statistic_count, columns_.statistics.first + statistic);
        double& total = group.statistics[row_ * Columns::statistic_count + at];
        total = statistic == Columns::least_effective ? std::max(total, amount) : total + amount;
    }
    if (steps_.end() == setup_.data.steps) {
        carried_.get(columns_.belief, 0, count, &group.final_beliefs[row_ * columns_.belief.count],
                     columns_.belief.count);
        return;
    }
    const auto keep = [&](const batch::ColumnBuffer& sheet, std::vector<double>& kept, std::size_t width) {
        if (kept.empty()) return;
        sheet.fetch(count);
        sheet.get({0, steps_.count * width}, 0, count, &kept[(row_ * setup_.data.steps + steps_.first) * width],
                  setup_.data.steps * width);
    };
    keep(beliefs_, group.beliefs, columns_.smoothing.width);
    keep(truth_, group.true_states, setup_.states());
}

void Block::unload(TrajectoryGroup& group, const Segment& segment, double* segment_totals) const {
    const std::size_t count = trajectories_.count, real = real_bytes(programs_.target.precision);
    if (!group.carried.empty()) {
        if (segment.backwards) carried_.fetch(count);
        carried_.get({0, columns_.statistics.first}, 0, count, &group.carried[row_ * carried_.columns()],
                     carried_.columns());
    }
    record_.fetch(count);
    for (std::size_t t = 0; t < columns_.step_datasets.size(); ++t) {
        const Field field = columns_.step_datasets[t].field;
        for (std::size_t k = 0;
             k < steps_.count && (columns_.step_datasets[t].is_smoothed ? segment.backwards : segment.forwards); ++k)
            record_.get(field.moved(k * columns_.record.width), 0, count,
                        &group.step_datasets[t][(row_ * steps_.count + k) * field.count * real],
                        steps_.count * field.count);
    }
    totals_.fetch();
    totals_.get({0, steps_.count * columns_.totals.width}, 0, 1, segment_totals, 0);
}

}  // namespace orrery::filter
