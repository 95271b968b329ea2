#include "models/estimation/gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/formula/derivative.hpp"

namespace orrery::estimation {
namespace {

RealMatrix plus_noise(RealMatrix covariance, const RealMatrix& root) {
    const RealMatrix noise = symmetric_product(root, root);
    for (std::size_t i = 0; i < noise.size(); ++i)
        std::ranges::transform(covariance[i], noise[i], covariance[i].begin(), std::plus());
    return covariance;
}

/// P ← P − w wᵀ
void downdate(RealMatrix& p, const Reals& w) {
    for (std::size_t i = 0; i < w.size(); ++i) {
        for (std::size_t j = 0; j <= i && !w[i].is(0); ++j) {
            if (!w[j].is(0)) p[i][j] = p[j][i] = p[i][j] - w[i] * w[j];
        }
    }
}

/// Sequential processing, one component at a time, which avoids a linear solve. The state is augmented with the sensor
/// noise v, so that z = [H 1] (x, v) is noise-free. Independent components of v drop out of the graph.
PredictedMeasurement predict_in_covariance_form(const Sensor& sensor, const Belief& belief, const Reals& present) {
    const std::size_t n = belief.mean.size(), m = present.size();
    RealMatrix slopes = sensor.jacobian_at(belief.mean), noise = sensor.noise;
    for (std::size_t k = 0; k < m; ++k) {
        slopes[k] = batch::select(present[k], slopes[k], Reals(n, 0.0));
        noise[k] = batch::select(present[k], noise[k], Reals(noise[k].size(), 0.0));
    }
    const RealMatrix h = hstack(slopes, diagonal(Reals(m, 1.0)));
    RealMatrix p = vstack(hstack(belief.covariance, zeros(n, m)), hstack(zeros(m, n), symmetric_product(noise, noise)));

    PredictedMeasurement prediction{sensor.at(belief.mean), zeros(m, m), RealMatrix(n), {}, present};
    for (std::size_t k = 0; k < m; ++k) {
        Reals w = multiply(p, h[k]);
        const Real deviation = prediction.root[k][k] = sqrt(orrery::select(present[k], dot(h[k], w), 1));
        for (Real& entry : w) entry = entry * (1 / deviation);
        std::fill_n(&w[n], k + 1, Real());  // These entries are not used again.
        for (std::size_t j = k + 1; j < m; ++j) prediction.root[j][k] = dot(h[j], w);
        for (std::size_t i = 0; i < n; ++i) prediction.weight[i].push_back(w[i]);
        downdate(p, w);
    }
    prediction.covariance = submatrix(p, {0, n}, {0, n});
    return prediction;
}

Reals magnitudes(Reals values) {
    for (Real& value : values) value = abs(value);
    return values;
}

/// Zeroes each leading row whose length is at most its floor.
void clear_rounding(RealMatrix& rows, const Reals& floors) {
    for (std::size_t k = 0; k < floors.size(); ++k) {
        const Real is_rounding = less_equal(dot(rows[k], rows[k]), floors[k] * floors[k]);
        rows[k] = batch::select(is_rounding, Reals(rows[k].size(), 0.0), rows[k]);
    }
}

}  // namespace

Form fastest_form(const Method& method, const Sensor& sensor, Precision precision, double widest_variance) {
    if (!method.linearises || precision != Precision::float64) return Form::root;
    for (std::size_t j = 0; j < sensor.size(); ++j) {
        double gain = 1;
        for (const Real& slope : sensor.jacobian[j]) gain = std::max(gain, std::abs(slope.constant().value_or(0)));
        const double deviation = sensor.noise[j][j].constant().value_or(0) / gain;
        if (!(widest_variance < 1e7 * deviation * deviation)) return Form::root;
    }
    return Form::covariance;
}

double GaussianFilter::tolerance() const {
    if (!exact_scale_) return 0;
    return exact_scale_->precision == Precision::float32 ? 1e-5 : 1e-11;
}

Reals GaussianFilter::floors(const RealMatrix& slopes, const Reals& deviations) const {
    const double least = exact_scale_ && exact_scale_->precision == Precision::float32 ? 1e-17 : 1e-150;
    Reals all;
    for (const Reals& row : slopes) all.push_back(least + tolerance() * dot(magnitudes(row), deviations));
    return all;
}

Reals GaussianFilter::agreement_tolerances(const Belief& belief, const Reals& measured) const {
    constexpr double typed_with_few_digits = 1e-3;
    const Reals sizes = magnitudes(belief.mean);
    const Real size = std::accumulate(sizes.begin(), sizes.end(), Real(exact_scale_ ? exact_scale_->magnitude : 0));
    Reals all = floors(system_.sensor.jacobian_at(belief.mean), Reals(sizes.size(), size));
    for (std::size_t j = 0; j < all.size(); ++j) all[j] = all[j] + typed_with_few_digits * abs(measured[j]);
    return all;
}

// With a link, [[A, E, √noise], [1, 0, 0]] becomes [[L, 0], [gain, noise]].
Belief GaussianFilter::predicted(const Belief& belief, SmootherLink* link) const {
    const NoisyFunction& motion = system_.motion;
    if (belief.form == Form::covariance) {
        const RealMatrix f = motion.jacobian_at(belief.mean);
        return {motion.wrap(motion.at(belief.mean)),
                plus_noise(symmetric_product(multiply_transposed(f, belief.covariance), f), motion.noise),
                Form::covariance};
    }
    auto [mean, rows] = propagate(belief, motion, method_);
    if (exact_scale_) clear_rounding(rows, floors(motion.jacobian_at(belief.mean), belief.deviations()));
    if (link == nullptr) return {motion.wrap(mean), triangular_root(rows)};
    const std::size_t n = mean.size();
    *link = SmootherLink::identity(n);
    const RealMatrix root = triangular_root(vstack(rows, hstack(link->gain, zeros(n, rows[0].size() - n))));
    link->gain = submatrix(root, {n, n}, {0, n});
    link->noise = submatrix(root, {n, n}, {n, n});
    return {motion.wrap(mean), submatrix(root, {0, n}, {0, n})};
}

// [[A, E, √noise], [L, 0, 0]] becomes [[U, 0], [W, V]].
PredictedMeasurement GaussianFilter::predict_measurement(const Belief& belief, const Reals& present,
                                                         const SmootherLink* link) const {
    const Sensor& sensor = system_.sensor;
    if (belief.form == Form::covariance) return predict_in_covariance_form(sensor, belief, present);
    const auto [mean, rows] = propagate(belief, sensor, method_);
    const std::size_t n = belief.mean.size(), m = present.size();
    RealMatrix slopes = submatrix(rows, {0, m}, {0, n});
    for (std::size_t k = 0; k < m; ++k) slopes[k] = batch::select(present[k], slopes[k], Reals(n, 0.0));
    const RealMatrix noise = triangular_root(submatrix(rows, {0, m}, {n, rows[0].size() - n}), present, tolerance());
    const RealMatrix root =
        joint_root(noise, slopes, link != nullptr ? vstack(belief.covariance, link->gain) : belief.covariance,
                   exact_scale_ ? floors(sensor.jacobian_at(belief.mean), belief.deviations()) : Reals());
    const batch::Field upper{0, m}, lower{m, root.size() - m};
    PredictedMeasurement prediction{mean, submatrix(root, upper, upper), submatrix(root, lower, upper),
                                    submatrix(root, lower, {m, n}), present};
    if (!exact_scale_) return prediction;

    Real is_exact;
    for (std::size_t k = 0; k < m; ++k) {
        Real& deviation = prediction.root[k][k];
        prediction.is_informative[k] = orrery::select(deviation, present[k], 0);
        deviation = orrery::select(deviation, deviation, 1);
        is_exact = orrery::select(noise[k][k], is_exact, 1);
    }
    clear_rounding(prediction.covariance, floors(diagonal(Reals(n, is_exact)), belief.deviations()));
    return prediction;
}

Update GaussianFilter::updated(const Belief& belief, const Reals& measured, const Reals& present,
                               SmootherLink* link) const {
    const std::size_t n = belief.mean.size();
    const PredictedMeasurement prediction = predict_measurement(belief, present, link);
    Reals innovation = system_.sensor.difference(measured, prediction.value), deviations;
    for (std::size_t j = 0; j < present.size(); ++j) {
        innovation[j] = orrery::select(present[j], innovation[j], 0);
        deviations.push_back(orrery::select(prediction.is_informative[j], prediction.root[j][j], 0));
    }
    Reals whitened = solve_lower(prediction.root, innovation);
    Real contradiction;
    if (exact_scale_) {
        const Reals slack = agreement_tolerances(belief, measured);
        for (std::size_t j = 0; j < present.size(); ++j) {
            const Real contradicts = orrery::select(prediction.is_informative[j], 0, less(slack[j], abs(whitened[j])));
            contradiction = orrery::select(contradicts, HUGE_VAL, contradiction);
            whitened[j] = orrery::select(prediction.is_informative[j], whitened[j], 0);
        }
    }
    Reals shift = multiply(prediction.weight, whitened);
    if (link != nullptr) {
        link->offset.assign(shift.data() + n, shift.data() + 2 * n);
        link->gain = submatrix(prediction.covariance, {n, n}, {0, n});
        shift.resize(n);
    }
    shift[0] = shift[0] + contradiction;
    const Real nis = dot(whitened, whitened) + contradiction,
               degrees = std::accumulate(prediction.is_informative.begin(), prediction.is_informative.end(), Real());
    return {{system_.motion.sum(belief.mean, shift), submatrix(prediction.covariance, {0, n}, {0, n}), belief.form},
            innovation,
            nis,
            -0.5 * (nis + std::log(2 * std::numbers::pi) * degrees) - log_determinant(prediction.root),
            deviations,
            degrees};
}

Belief GaussianFilter::smoothed(const Belief& filtered, const Belief& draws) const {
    return {system_.motion.sum(filtered.mean, multiply(filtered.covariance, draws.mean)),
            multiply(filtered.covariance, draws.covariance)};
}

Belief belief_from_measurement(const Reals& measured, const Sensor& sensor, const Reals& deviations) {
    RealMatrix slopes;
    for (const Real& variable : measured_variables(sensor.size()))
        slopes.push_back(evaluated(derivatives(sensor.inverse, variable), {}, measured));
    const Reals position = evaluated(sensor.inverse, {}, measured);
    const RealMatrix root = triangular_root(multiply_transposed(transposed(slopes), transposed(sensor.noise)));
    Belief belief{Reals(deviations.size(), 0.0), diagonal(deviations)};
    for (std::size_t i = 0; i < position.size(); ++i) {
        belief.mean[sensor.axes[i]] = position[i];
        for (std::size_t j = 0; j <= i; ++j) belief.covariance[sensor.axes[i]][sensor.axes[j]] = root[i][j];
    }
    return belief;
}

}  // namespace orrery::estimation
