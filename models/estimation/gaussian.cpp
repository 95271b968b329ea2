#include "models/estimation/gaussian.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/formula/derivative.hpp"

namespace orrery::estimation {
namespace {

Table plus_noise(Table covariance, const Table& root) {
    const Table noise = symmetric_product(root, root);
    for (std::size_t i = 0; i < noise.size(); ++i)
        std::ranges::transform(covariance[i], noise[i], covariance[i].begin(), std::plus());
    return covariance;
}

/// P ← P − w wᵀ
void downdate(Table& p, const Reals& w) {
    for (std::size_t i = 0; i < w.size(); ++i) {
        for (std::size_t j = 0; j <= i && !w[i].is(0); ++j) {
            if (!w[j].is(0)) p[i][j] = p[j][i] = p[i][j] - w[i] * w[j];
        }
    }
}

/// One component at a time, which spares solving for the weights. The state is joined by the sensor's noise v, so that
/// z = [H 1] (x, v) has none. Where its components are independent, v drops out by itself.
Expectation expected_by_covariance(const Sensor& sensor, const Belief& belief, const Reals& present) {
    const std::size_t n = belief.mean.size(), m = present.size();
    Table slopes = sensor.jacobian_at(belief.mean), noise = sensor.noise;
    for (std::size_t k = 0; k < m; ++k) {
        slopes[k] = batch::select(present[k], slopes[k], Reals(n, 0.0));
        noise[k] = batch::select(present[k], noise[k], Reals(noise[k].size(), 0.0));
    }
    const Table h = beside(slopes, diagonal(Reals(m, 1.0)));
    Table p = beside(belief.spread, zeros(n, m));
    std::ranges::copy(beside(zeros(m, n), symmetric_product(noise, noise)), std::back_inserter(p));

    Expectation expectation{sensor.at(belief.mean), zeros(m, m), Table(n)};
    for (std::size_t k = 0; k < m; ++k) {
        Reals w = times(p, h[k]);
        const Real deviation = expectation.root[k][k] = sqrt(orrery::select(present[k], dot(h[k], w), 1));
        for (Real& entry : w) entry = entry * (1 / deviation);
        std::fill_n(&w[n], k + 1, Real());  // Nothing later asks about those.
        for (std::size_t j = k + 1; j < m; ++j) expectation.root[j][k] = dot(h[j], w);
        for (std::size_t i = 0; i < n; ++i) expectation.weight[i].push_back(w[i]);
        downdate(p, w);
    }
    expectation.spread = part_of(p, {0, n}, {0, n});
    return expectation;
}

}  // namespace

Method::Method(const Setting& keys, std::size_t states) {
    const std::string& name = keys["method"].text();
    linearises = name != "ukf" && name != "ckf";
    if (name != "ukf") return;
    alpha = keys["alpha"].number();
    beta = keys["beta"].number();
    kappa = keys["kappa"].number();
    const auto n = static_cast<double>(states);
    if (n + kappa <= 0)
        keys["kappa"].refuse(fmt::format("n + kappa is {}, with {} states", n + kappa, n),
                             fmt::format("Give a kappa above {}.", -n));
    if (beta + alpha * alpha * kappa / n < 0)
        keys["beta"].refuse(
            "beta + alpha² kappa / n is negative, so a covariance could be too",
            fmt::format("Give a beta of at least {:.4g}, or a larger kappa.", -alpha * alpha * kappa / n));
}

Form quickest_form(const Method& method, const Sensor& sensor, Precision precision, double widest_variance) {
    if (!method.linearises || precision != Precision::float64) return Form::root;
    for (std::size_t j = 0; j < sensor.size(); ++j) {
        double gain = 1;
        for (const Real& slope : sensor.jacobian[j]) gain = std::max(gain, std::abs(slope.constant().value_or(0)));
        const double deviation = sensor.noise[j][j].constant().value_or(0) / gain;
        if (!(widest_variance < 1e7 * deviation * deviation)) return Form::root;
    }
    return Form::covariance;
}

Belief Belief::from_cells(const Reals& cells, std::size_t states, Form form) {
    const auto middle = cells.begin() + static_cast<std::ptrdiff_t>(states);
    return {{cells.begin(), middle}, unpacked({middle, cells.end()}, form == Form::covariance), form};
}

Reals Belief::cells() const {
    Reals all = mean;
    std::ranges::copy(packed(spread), std::back_inserter(all));
    return all;
}

Belief Belief::in(Form wanted) const {
    if (wanted == form) return *this;
    return {mean, wanted == Form::root ? cholesky(spread) : symmetric_product(spread, spread), wanted};
}

Reals Belief::deviations() const {
    Reals all;
    for (const Reals& row : spread) all.push_back(sqrt(form == Form::root ? dot(row, row) : row[all.size()]));
    return all;
}

Real Belief::correlation(std::size_t i, std::size_t j) const {
    const Reals deviation = deviations();
    return (form == Form::root ? dot(spread[i], spread[j]) : spread[i][j]) / (deviation[i] * deviation[j]);
}

Real Belief::is_finite() const {
    Reals witnesses = mean;
    for (std::size_t k = 0; k < mean.size(); ++k)
        witnesses.push_back(orrery::select(less(spread[k][k], 0), NAN, spread[k][k]));
    return are_finite(witnesses);
}

Belief select(const Real& condition, const Belief& unless_zero, const Belief& if_zero) {
    return Belief::from_cells(batch::select(condition, unless_zero.cells(), if_zero.cells()), if_zero.mean.size(),
                              if_zero.form);
}

Gaussian::Passage Gaussian::unscented(const Mapping& mapping, const Belief& belief) const {
    const auto n = static_cast<double>(belief.mean.size());
    const double c = method_.alpha * std::sqrt(n + method_.kappa);
    const Reals centre = mapping.at(belief.mean);
    const auto offset_at = [&](const Reals& column, double reach) {
        Reals point = belief.mean;
        for (std::size_t k = 0; k < point.size(); ++k) point[k] = point[k] + reach * column[k];
        return mapping.difference(mapping.at(point), centre);
    };
    Table slopes(centre.size()), bends(centre.size());
    for (const Reals& column : transposed(belief.spread)) {
        const Reals ahead = offset_at(column, c), behind = offset_at(column, -c);
        for (std::size_t k = 0; k < centre.size(); ++k) {
            slopes[k].push_back((ahead[k] - behind[k]) * (0.5 / c));
            bends[k].push_back(0.5 * (ahead[k] + behind[k]));
        }
    }
    Reals mean;
    for (Reals& bend : bends) {
        const Real sum = std::accumulate(bend.begin(), bend.end(), Real()), shift = sum * (1 / (c * c));
        for (Real& entry : bend) entry = (entry - sum * (1 / n)) * (1 / c);
        bend.push_back(std::sqrt(method_.beta + method_.alpha * method_.alpha * method_.kappa / n) * shift);
        mean.push_back(centre[mean.size()] + shift);
    }
    return {mean, beside(slopes, bends)};
}

Gaussian::Passage Gaussian::passed(const Mapping& mapping, const Belief& belief) const {
    // Sigma points give the same for a linear function, unless their angles wrap.
    const bool linearises = method_.linearises || (mapping.is_linear() && std::ranges::count(mapping.wraps, true) == 0);
    const Passage passage = linearises
                                ? Passage{mapping.at(belief.mean),
                                          times_transposed(mapping.jacobian_at(belief.mean), transposed(belief.spread))}
                                : unscented(mapping, belief);
    return {passage.mean, beside(passage.spread, mapping.noise)};
}

// [[A, E, √noise], [L, 0, 0]] becomes [[U, 0], [W, V]].
Expectation Gaussian::jointly(const Mapping& mapping, const Belief& belief, const Reals& present) const {
    const auto [mean, rows] = passed(mapping, belief);
    const std::size_t n = belief.mean.size();
    const batch::Field upper{0, rows.size()}, lower{rows.size(), n};
    Table slopes = part_of(rows, upper, {0, n});
    for (std::size_t k = 0; k < present.size(); ++k) slopes[k] = batch::select(present[k], slopes[k], Reals(n, 0.0));
    const Table noise = triangular_root(part_of(rows, upper, {n, rows[0].size() - n}), present);
    const Table root = joint_root(noise, slopes, belief.spread);
    return {mean, part_of(root, upper, upper), part_of(root, lower, upper), part_of(root, lower, lower)};
}

Belief Gaussian::predicted(const Belief& belief) const {
    const Mapping& motion = system_.motion;
    if (belief.form == Form::root) {
        const Passage passage = passed(motion, belief);
        return {motion.wrap(passage.mean), triangular_root(passage.spread)};
    }
    const Table f = motion.jacobian_at(belief.mean);
    return {motion.wrap(motion.at(belief.mean)),
            plus_noise(symmetric_product(times_transposed(f, belief.spread), f), motion.noise), Form::covariance};
}

Expectation Gaussian::expected(const Belief& belief, const Reals& present) const {
    return belief.form == Form::root ? jointly(system_.sensor, belief, present)
                                     : expected_by_covariance(system_.sensor, belief, present);
}

Update Gaussian::updated(const Belief& belief, const Reals& measured, const Reals& present) const {
    const Expectation expectation = expected(belief, present);
    Reals innovation = system_.sensor.difference(measured, expectation.value);
    for (std::size_t j = 0; j < present.size(); ++j) innovation[j] = orrery::select(present[j], innovation[j], 0);
    const Reals white = solved(expectation.root, innovation);
    const Real nis = dot(white, white), count = std::accumulate(present.begin(), present.end(), Real());
    return {{system_.motion.sum(belief.mean, times(expectation.weight, white)), expectation.spread, belief.form},
            innovation,
            nis,
            -0.5 * (nis + std::log(2 * std::numbers::pi) * count) - log_determinant(expectation.root)};
}

Belief Gaussian::smoothed(const Belief& filtered, const Belief& next) const {
    const Mapping& motion = system_.motion;
    const Expectation prediction = jointly(motion, filtered, {});
    Table gain;
    for (const Reals& row : prediction.weight) gain.push_back(solved_from_right(row, prediction.root));
    return {motion.sum(filtered.mean, times(gain, motion.difference(next.mean, prediction.value))),
            triangular_root(beside(prediction.spread, times_transposed(gain, transposed(next.spread))))};
}

Belief started_from(const Reals& measured, const Sensor& sensor, const Reals& deviations) {
    Table slopes;
    for (const Real& variable : measured_variables(sensor.size()))
        slopes.push_back(evaluated(derivatives(sensor.inverse, variable), {}, measured));
    const Reals position = evaluated(sensor.inverse, {}, measured);
    const Table root = triangular_root(times_transposed(transposed(slopes), transposed(sensor.noise)));
    Belief belief{Reals(deviations.size(), 0.0), diagonal(deviations)};
    for (std::size_t i = 0; i < position.size(); ++i) {
        belief.mean[sensor.axes[i]] = position[i];
        for (std::size_t j = 0; j <= i; ++j) belief.spread[sensor.axes[i]][sensor.axes[j]] = root[i][j];
    }
    return belief;
}

}  // namespace orrery::estimation
