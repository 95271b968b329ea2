#include "models/filter/steps.hpp"

#include <cmath>
#include <numbers>

#include "models/filter/precision_loss.hpp"

namespace orrery::filter {
namespace {

using batch::cells, batch::or_nan, batch::Routine;
using estimation::Belief, estimation::Form, estimation::SmootherLink;

/// The NIS above which a measurement with `count` components is rejected.
Real gate_for(const Real& count, std::size_t most, double probability) {
    Real gate = estimation::chi_square_quantile(probability, static_cast<double>(most));
    for (std::size_t fewer = 1; fewer < most; ++fewer) {
        const auto degrees = static_cast<double>(fewer);
        gate = select(equal(count, degrees), estimation::chi_square_quantile(probability, degrees), gate);
    }
    return gate;
}

Reals covariance_entries(const Belief& belief) {
    Reals entries;
    for (const Reals& row : belief.in(Form::covariance).covariance)
        entries.insert(entries.end(), row.begin(), row.end());
    return entries;
}

}  // namespace

Steps::Steps(const Setup& given_setup, const Columns& given_columns, Precision given_precision)
    : setup(given_setup),
      columns(given_columns),
      precision(given_precision),
      exists(setup.data.is_ragged ? estimation::known(estimation::step_exists) : 1),
      moves(exists * less(0, setup.names.at("dt").value.re)),
      measurement(setup.system.sensor.in_si(cells(measured, {0, setup.system.sensor.size()}))),
      true_state(cells(truth, {0, setup.states()})),
      truth_is_finite(setup.simulates ? select(exists, estimation::are_finite(true_state), 1) : 1) {
    for (const Real& component : measurement) {
        present.push_back(setup.has_gaps() ? batch::is_finite(component) : 1);
        present_count = present_count + present.back();
    }
}

Belief Steps::carried_belief() const {
    return Belief::from_cells(cells(carried, columns.belief), setup.states(), columns.form);
}

Belief Steps::prior() const {
    if (!setup.prior.mean)
        return estimation::belief_from_measurement(measurement, setup.system.sensor, setup.prior.starting_deviations);
    return {setup.system.motion.wrap(carried_belief().mean), setup.prior.root};
}

Routine Steps::simulation(bool is_first) const {
    const auto& [motion, sensor] = setup.system;
    Routine routine;
    Reals state = true_state;
    if (!setup.data.truth) {
        const Reals before = cells(carried, columns.true_state);
        state = is_first ? motion.sum(prior().mean,
                                      estimation::multiply(prior().covariance, batch::normals(0, motion.size())))
                         : batch::select(moves, motion.drawn_at(before, 0), before);
        routine.set(carried, columns.true_state, state);
    }
    const Reals drawn = sensor.drawn_at(state, motion.size());
    // Otherwise a simulated measurement that is not finite would look like a missed detection.
    if (setup.has_gaps()) state[0] = or_nan(estimation::are_finite(drawn), {state[0]})[0];
    routine.set(truth, {0, state.size()}, state);
    Real is_detected = exists;
    if (setup.detection_probability < 1 && (!is_first || setup.prior.mean)) {
        const Real draw = batch::normals(motion.size() + sensor.size(), 1)[0];
        is_detected = exists * less(draw * draw, estimation::chi_square_quantile(setup.detection_probability, 1));
    }
    routine.set(measured, {0, sensor.size()}, or_nan(is_detected, drawn));
    return routine;
}

estimation::GaussianFilter Steps::filter() const {
    if (!setup.has_exact_measurements()) return {setup.system, setup.method, std::nullopt};
    double magnitude = setup.prior.width();
    for (std::size_t k = 0; setup.prior.mean && k < setup.states(); ++k)
        magnitude = std::max(magnitude, std::abs(setup.prior.mean.numbers()[k]));
    return {setup.system, setup.method, estimation::ExactScale{precision, magnitude}};
}

Routine Steps::gaussian(bool is_first) const {
    const Belief before = carried_belief();
    const SmootherLink still = SmootherLink::identity(setup.states());
    SmootherLink link = still;
    SmootherLink* wanted_link = setup.smooths && !is_first ? &link : nullptr;
    const Belief predicted =
        is_first ? prior().in(columns.form) : select(moves, filter().predicted(before, wanted_link), before);
    const SmootherLink predicted_link = link = select(moves, link, still);
    const bool updates = !is_first || setup.prior.mean;
    const estimation::Update update =
        updates ? filter().updated(predicted, measurement, present, wanted_link)
                : estimation::Update{predicted, Reals(present.size(), NAN), NAN, 0, Reals(present.size(), 0.0), 0};
    const Real is_rejected = updates && setup.gate_probability < 1
                                 ? less(gate_for(update.degrees, present.size(), setup.gate_probability), update.nis)
                                 : 0;
    const Real is_measured = less(0, present_count), is_taken = is_measured * (1 - is_rejected);
    const Belief belief = select(is_taken, update.belief, predicted);
    const Real is_finite = belief.is_finite() * truth_is_finite;

    Routine routine;
    conclude(routine, belief, is_finite, precision_loss(*this, update.deviations, is_first, routine));
    if (setup.smooths) {
        link = select(is_taken, link, predicted_link);
        link.offset = or_nan(is_finite, link.offset);
        routine.set(notes, columns.filtered_note, belief.cells());
        routine.set(notes, columns.link_note, link.cells());
        if (is_first) routine.set(carried, columns.draws, Belief{still.offset, still.gain}.cells());
    }
    accumulate(routine, Columns::likelihood, select(is_taken, update.log_likelihood, 0));
    accumulate(routine, Columns::rejected, is_rejected);
    Reals innovation;
    for (const Real& is_present : present)
        innovation.push_back(select(is_present, update.innovation[innovation.size()], NAN));
    write(routine, columns.innovation, is_finite, innovation);
    const Real has_nis = updates ? is_measured * is_finite : 0;
    write(routine, columns.nis, has_nis, {update.nis});
    routine.add_up(totals, columns.nis_totals, batch::select(has_nis, {update.nis, 1, update.degrees}, {0, 0, 0}));
    return routine;
}

Routine Steps::smoother() const {
    const std::size_t n = setup.states();
    const Belief draws = Belief::from_cells(cells(carried, columns.draws), n, Form::root),
                 smoothed =
                     filter().smoothed(Belief::from_cells(cells(notes, columns.filtered_note), n, Form::root), draws);
    Routine routine;
    routine.set(carried, columns.draws,
                SmootherLink::from_cells(cells(notes, columns.link_note), n).previous_belief(draws).cells());
    report(routine, columns.smoothed, smoothed, exists * smoothed.is_finite());
    return routine;
}

Routine Steps::final_estimate() const {
    const Belief belief = carried_belief();
    Routine routine;
    routine.set(record, columns.final_state, belief.mean);
    write(routine, columns.final_covariance, batch::is_finite(belief.mean[0]), covariance_entries(belief));
    return routine;
}

/// Not finite if the covariance is singular.
Real Steps::nees_of(const Belief& belief) const {
    const estimation::RealMatrix root = belief.in(Form::root).covariance;
    const Reals whitened = estimation::solve_lower(root, setup.system.motion.difference(belief.mean, true_state));
    Real nees = estimation::dot(whitened, whitened);
    if (!setup.prior.is_singular() && !setup.has_exact_measurements()) return nees;
    const Reals deviations = belief.deviations();
    for (std::size_t k = 0; k < root.size(); ++k)
        nees = select(less(100 * epsilon(precision) * deviations[k], root[k][k]), nees, NAN);
    return nees;
}

void Steps::conclude(Routine& routine, const Belief& belief, const Real& is_finite, const Real& loses_precision) const {
    // NaN in the mean propagates by itself, and is cheaper than setting every entry.
    routine.set(carried, columns.belief, Belief{or_nan(is_finite, belief.mean), belief.covariance}.cells());
    const Real is_valid = exists * is_finite;
    accumulate(routine, Columns::failed_steps, exists - is_valid);
    accumulate(routine, Columns::rounded_steps, select(is_valid, loses_precision + precision_loss(*this, belief), 0));
    report(routine, columns.filtered, belief, is_valid);
    write(routine, columns.truth, exists, true_state);
    write(routine, columns.measurements, exists, measurement);
    write(routine, columns.measured_position, exists,
          estimation::evaluated(setup.system.sensor.inverse, {}, measurement));
    if (columns.correlation.count > 0) {
        const auto plane = plane_among(setup.system.motion.components);
        write(routine, columns.correlation, is_valid, {belief.correlation(plane[0], plane[1])});
    }
    if (!setup.has_truth()) return;
    const Reals nees = or_nan(is_valid, {nees_of(belief)});
    write(routine, columns.nees, 1, nees);
    score(routine, {columns.nees_totals.first, 1}, {columns.nees_totals.first + 1, 1}, nees);
}

void Steps::report(Routine& routine, const EstimateColumns& fields, const Belief& belief, const Real& is_valid) const {
    write(routine, fields.state, is_valid, belief.mean);
    write(routine, fields.std, is_valid, belief.deviations());
    if (fields.covariance.count > 0) write(routine, fields.covariance, is_valid, covariance_entries(belief));
    if (!setup.has_truth()) return;
    Reals squares = setup.system.motion.difference(belief.mean, true_state);
    for (Real& error : squares) error = error * error;
    score(routine, fields.square_errors, fields.error_counts, or_nan(is_valid, squares));
}

void Steps::score(Routine& routine, Field sums, Field counts, const Reals& values) {
    Reals terms, ones;
    for (const Real& value : values) {
        ones.push_back(batch::is_finite(value));
        terms.push_back(select(ones.back(), value, 0));
    }
    routine.add_up(totals, sums, terms);
    routine.add_up(totals, counts, ones);
}

void Steps::accumulate(Routine& routine, Columns::Statistic statistic, const Real& amount) const {
    const std::size_t column = columns.statistics.first + statistic;
    const Real before = batch::cell(carried, column);
    routine.set(carried, {column, 1}, {statistic == Columns::least_effective ? max(before, amount) : before + amount});
}

void Steps::write(Routine& routine, Field field, const Real& is_valid, const Reals& values) {
    if (field.count > 0) routine.set(record, field, or_nan(is_valid, values));
}

}  // namespace orrery::filter
