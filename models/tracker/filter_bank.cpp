#include "models/tracker/filter_bank.hpp"

#include <cmath>

namespace orrery::tracker {
namespace {

using batch::cells, batch::Reals, batch::Routine;
using estimation::Belief;

/// `measured` has an extra column that marks new tracks, and `estimates` one that marks failed tracks.
enum Ports : std::uint8_t { beliefs, known, gates, measured, estimates, failures };

estimation::Form form_for(const Setup& setup, Precision precision) {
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
    routine.set(gates, {0, row.size()}, row);
    return routine;
}

}  // namespace

FilterBank::FilterBank(const Setup& setup, const Target& target)
    : gate_limit(estimation::chi_square_quantile(setup.keys["gate_probability"].number(),
                                                 static_cast<double>(setup.dimensions()))),
      setup_(setup),
      target_(target),
      belief_columns_(Belief::cell_count(setup.system.motion.size())),
      signals_(known),
      failures_(target, {}, 1) {
    const auto& [motion, sensor] = setup.system;
    const std::size_t m = sensor.size();
    batch::Layout layout;
    state = layout.add(motion.size());
    deviations = layout.add(motion.size());
    correlation = layout.add(1);

    const estimation::GaussianFilter filter(
        setup.system, setup.method,
        setup.has_exact_measurements() ? std::optional(estimation::ExactScale{target.precision, 0}) : std::nullopt);
    const estimation::Form form = form_for(setup, target.precision);
    const Belief predicted =
        filter.predicted(Belief::from_cells(cells(beliefs, {0, belief_columns_}), motion.size(), form));
    const Reals measurement = cells(measured, {0, m}), all(m, 1.0);
    const Belief old =
        select(batch::is_finite(measurement[0]), filter.updated(predicted, measurement, all).belief, predicted);
    const Belief belief =
        select(batch::cell(measured, m),
               estimation::belief_from_measurement(measurement, sensor, setup.starting_deviations).in(form), old);
    const Real has_failed = 1 - belief.is_finite();
    Routine update;
    update.set(beliefs, {0, belief_columns_}, belief.cells());
    update.set(estimates, state, belief.mean);
    update.set(estimates, deviations, belief.deviations());
    update.set(estimates, correlation, {m > 1 ? belief.correlation(sensor.axes[0], sensor.axes[1]) : 0});
    update.set(estimates, layout.add(1), {has_failed});
    update.add_up(failures, {0, 1}, {has_failed});
    update_ = batch::compile(signals_.bound(update, batch::Reach::group), target);
    expect_ =
        batch::compile(signals_.bound(gate_routine(sensor, filter.predict_measurement(predicted, all), gate_limit),
                                      batch::Reach::group),
                       target);
    known_ = {target, {}, signals_.width()};
    signal_rows_ = signals_.rows(setup.known({0, setup.given_scene().times.size()}));

    reserve(beliefs_, 0, belief_columns_);
    beliefs_.send();
}

void FilterBank::visit(Archive& archive) {
    const auto download = [&] {
        std::vector<double> rows(count_ * belief_columns_);
        beliefs_.fetch(count_);
        beliefs_.get({0, belief_columns_}, 0, count_, rows.data(), belief_columns_);
        return rows;
    };
    archive.through(download, [&](const std::vector<double>& rows) {
        count_ = rows.size() / belief_columns_;
        reserve(beliefs_, count_, belief_columns_);
        beliefs_.put({0, belief_columns_}, 0, count_, rows.data(), belief_columns_);
        beliefs_.send();
    });
}

void FilterBank::reserve(batch::ColumnBuffer& sheet, std::size_t items, std::size_t columns) const {
    if (sheet.capacity() < std::max<std::size_t>(items, 1)) sheet = {target_, {items + items / 2 + 64}, columns};
}

void FilterBank::run(const batch::Program& program) const {
    program.run({count_}, {{&beliefs_}, {&known_}, {&gates_}, {&measured_}, {&estimates_}, {&failures_}});
}

void FilterBank::predict_gates(std::size_t scan) {
    known_.put({0, signals_.width()}, 0, 1, &signal_rows_[scan * signals_.width()], 0);
    known_.send();
    reserve(gates_, count_, gate_columns(setup_.dimensions()));
    run(*expect_);
    scan_of_gates_ = scan;
}

std::size_t FilterBank::gates_on_host() const {
    return target_.is_gpu() ? std::min<std::size_t>(count_, 1024) : count_;
}

/// The median gate width on each axis, from a sample of the gates.
std::array<double, 3> FilterBank::typical_widths() const {
    const std::size_t m = setup_.dimensions(), seen = gates_on_host();
    std::array<double, 3> widths{};
    for (std::size_t axis = 0; axis < m; ++axis) {
        std::vector<double> sample;
        for (std::size_t k = 0; k < seen; k += divide_up<std::size_t>(seen, 64)) {
            if (const double half = gates_.at(k, m + axis); std::isfinite(half)) sample.push_back(2 * half);
        }
        std::ranges::sort(sample);
        widths.at(axis) = sample.empty() ? HUGE_VAL : sample[sample.size() / 2];
    }
    return widths;
}

void FilterBank::find_pairs(std::size_t scan, const std::vector<double>& detections, std::vector<Pair>& pairs) {
    const std::size_t m = setup_.dimensions(), columns = gate_columns(m);
    if (scan_of_gates_ != scan) {
        predict_gates(scan);
        gates_.fetch(gates_on_host());
    }
    index_.fill(detections, m, setup_.system.sensor.wraps.back(), typical_widths());
    if (target_.is_gpu()) {
        index_.find_pairs_on_device(gates_, count_, gate_limit, target_, pairs);
        return;
    }
    rows_.resize(count_ * columns);
    gates_.get({0, columns}, 0, count_, rows_.data(), columns);
    index_.find_pairs(rows_, gate_limit, pairs);
}

std::vector<Index> FilterBank::advance(const std::vector<Index>& sources, const std::vector<Index>& taken,
                                       const std::vector<double>& detections, const std::vector<Index>& wanted) {
    const std::size_t m = setup_.dimensions();
    count_ = taken.size();
    if (count_ == 0) return {};
    reserve(spare_, count_, belief_columns_);
    reserve(measured_, count_, m + 1);
    reserve(estimates_, count_, correlation.end() + 1);
    spare_.gather(0, beliefs_, {0, belief_columns_}, sources);
    std::swap(beliefs_, spare_);

    rows_.resize(count_ * (m + 1));
    const std::array<double, 3> nothing{NAN, NAN, NAN};
    for (std::size_t k = 0; k < count_; ++k) {
        const double* detection = taken[k] != no_index ? &detections[taken[k] * m] : nothing.data();
        for (std::size_t axis = 0; axis < m; ++axis) rows_[k * (m + 1) + axis] = detection[axis];
        rows_[k * (m + 1) + m] = k < sources.size() ? 0 : 1;
    }
    measured_.put({0, m + 1}, 0, count_, rows_.data(), m + 1);
    measured_.send(count_);
    run(*update_);
    gather_estimates(wanted);

    // The next scan's gates do not depend on its detections, so they share this download.
    if (scan_of_gates_ + 1 < setup_.given_scene().times.size()) predict_gates(scan_of_gates_ + 1);
    batch::ColumnBuffer::fetch_together({{&failures_, 1}, {&picked_, wanted.size()}, {&gates_, gates_on_host()}});
    std::vector<Index> failed;
    if (failures_.at(0, 0) == 0) return failed;
    estimates_.fetch(count_);
    for (Index k = 0; k < count_; ++k) {
        if (estimates_.at(k, correlation.end()) != 0) failed.push_back(k);
    }
    return failed;
}

void FilterBank::gather_estimates(const std::vector<Index>& tracks) {
    reserve(picked_, tracks.size(), correlation.end());
    if (!tracks.empty()) picked_.gather(0, estimates_, {0, correlation.end()}, tracks);
}

void FilterBank::pick(const std::vector<Index>& tracks) {
    gather_estimates(tracks);
    picked_.fetch(tracks.size());
}

}  // namespace orrery::tracker
