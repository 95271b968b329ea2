#include "models/tracker/filter_bank.hpp"

#include <cmath>
#include <utility>

namespace orrery::tracker {
namespace {

using batch::cells, batch::Reals, batch::Routine;
using estimation::Belief;

enum Ports : std::uint8_t { belief_port, known_port, gate_port, measured_port, estimate_port };

estimation::Form form_for(const Setup& setup, Precision precision) {
    if (setup.is_online) return estimation::Form::root;
    double longest = 0, widest = 0;
    const auto known_of_scans = setup.known({0, setup.given_scene().times.size()});
    for (const double dt : known_of_scans[estimation::step_length]) longest = std::max(longest, dt);
    for (const Real& deviation : setup.starting_deviations) widest = std::max(widest, deviation->value);
    double variance = std::pow(widest * (1 + longest * longest), 2);
    Reals noise;
    for (const Reals& row : setup.system.motion.noise) noise.push_back(estimation::dot(row, row));
    for (const auto& scans : estimation::values_in(known_of_scans, noise)) {
        for (const double added : scans) variance = std::max(variance, added);
    }
    return estimation::fastest_form(setup.method, setup.system.sensor, precision, variance);
}

Routine gate_routine(const estimation::Sensor& sensor, const estimation::PredictedMeasurement& expected, double limit) {
    Reals row = sensor.wrap(expected.value);
    for (const Reals& root : expected.root) row.push_back(sqrt(limit * estimation::dot(root, root)));
    estimation::RealMatrix inverse;
    for (const Reals& unit : estimation::diagonal(Reals(sensor.size(), 1.0)))
        inverse.push_back(estimation::solve_lower(expected.root, unit));
    std::ranges::copy(estimation::packed(estimation::transposed(inverse)), std::back_inserter(row));
    Routine routine;
    routine.set(gate_port, {0, row.size()}, row);
    return routine;
}

}  // namespace

FilterBank::FilterBank(const Setup& setup, Target target)
    : gate_limit(estimation::chi_square_quantile(setup.keys["gate_probability"].number(),
                                                 static_cast<double>(setup.dimensions()))),
      setup_(setup),
      target_(std::move(target)),
      signals_(known_port) {
    const auto& [motion, sensor] = setup.system;
    const std::size_t m = sensor.size();
    const batch::Field belief_cells{0, Belief::cell_count(motion.size())};
    batch::Layout layout;
    reported = {layout.add(motion.size()), layout.add(motion.size()), layout.add(1)};

    const estimation::GaussianFilter filter(
        setup.system, setup.method,
        setup.has_exact_measurements() ? std::optional(estimation::ExactScale{target_.precision, 0}) : std::nullopt);
    const estimation::Form form = form_for(setup, target_.precision);
    const Belief predicted =
        filter.predicted(Belief::from_cells(cells(belief_port, belief_cells), motion.size(), form));
    const Reals measurement = cells(measured_port, {0, m}), all(m, 1.0);
    const Belief old =
        select(batch::is_finite(measurement[0]), filter.updated(predicted, measurement, all).belief, predicted);
    const Belief belief =
        select(batch::cell(measured_port, m),
               estimation::belief_from_measurement(measurement, sensor, setup.starting_deviations).in(form), old);
    Routine update;
    update.set(belief_port, belief_cells, belief.cells());
    update.set(estimate_port, reported[0], belief.mean);
    update.set(estimate_port, reported[1], belief.deviations());
    update.set(estimate_port, reported[2], {m > 1 ? belief.correlation(sensor.axes[0], sensor.axes[1]) : 0});
    update.set(estimate_port, {failure_column(), 1}, {1 - belief.is_finite()});
    update_ = batch::compile(signals_.bound(update, batch::Reach::group), target_);
    expect_ =
        batch::compile(signals_.bound(gate_routine(sensor, filter.predict_measurement(predicted, all), gate_limit),
                                      batch::Reach::group),
                       target_);
    known = {target_, {}, signals_.width()};
    signal_values_.emplace(signals_.graphs());
    read_scene();
    reset(0, {});
}

void FilterBank::read_scene() {
    signal_rows_ = signal_values_->rows(setup_.known({0, setup_.given_scene().times.size()}));
}

void FilterBank::reset(std::size_t tracks, const std::vector<double>& belief_rows) {
    const batch::Extent extent{round_up<std::size_t>(tracks + 1, 64)};
    const std::size_t m = setup_.dimensions(), columns = Belief::cell_count(setup_.system.motion.size()),
                      count = belief_rows.size() / columns;
    if (count > tracks) reject_checkpoint();
    beliefs = {target_, extent, columns};
    next = {target_, extent, columns};
    gates = {target_, extent, gate_columns(m)};
    measured = {target_, extent, m + 1};
    estimates = {target_, extent, failure_column() + 1};
    beliefs.put({0, columns}, 0, count, belief_rows.data(), columns);
    beliefs.send();
}

std::vector<double> FilterBank::belief_rows(std::size_t count) const {
    std::vector<double> rows(count * beliefs.columns());
    if (count == 0) return rows;
    beliefs.fetch(count);
    beliefs.get({0, beliefs.columns()}, 0, count, rows.data(), beliefs.columns());
    return rows;
}

// A belief begins with its mean. The estimates have no other use between scans.
std::vector<double> FilterBank::positions(const std::vector<Index>& tracks) const {
    std::vector<double> rows;
    if (tracks.empty()) return rows;
    estimates.gather(0, beliefs, reported[0], tracks);
    estimates.fetch(tracks.size());
    for (std::size_t k = 0; k < tracks.size(); ++k) {
        for (const std::size_t axis : setup_.system.sensor.axes) rows.push_back(estimates.at(k, axis));
    }
    return rows;
}

void FilterBank::set_scan(std::size_t scan) const {
    known.put({0, signals_.width()}, 0, 1, known_rows({scan, 1}).data(), 0);
    known.send();
}

void FilterBank::run(const batch::Program& program, const batch::ColumnBuffer& from, std::size_t count) const {
    if (count > 0) program.run({count}, {{&from}, {&known}, {&gates}, {&measured}, {&estimates}});
}

}  // namespace orrery::tracker
