#include "models/filter/particles/particle_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/filter/particles/diversity.hpp"

namespace orrery::filter {
namespace {

using batch::cells, batch::Routine;

Real own(std::size_t port, Field field) {
    return batch::cell(port, field.first);
}

Real of_trajectory(Field field) {
    return batch::cell(notes, field.first, batch::Reach::group);
}

}  // namespace

ParticleSteps::ParticleSteps(const Steps& steps) : steps_(steps), motion_(steps.setup.system.motion) {
    const std::size_t n = motion_.size();
    state = cloud_layout.add(n);
    log_weight = cloud_layout.add(1);
    weight = cloud_layout.add(1);
    for (Field* single : {&normaliser, &is_due, &resamples, &peak, &mass, &square_mass}) *single = notes_layout.add(1);
    sums = notes_layout.add(n + static_cast<std::size_t>(std::ranges::count(motion_.wraps, true)));
    mean = notes_layout.add(n);
    moments = notes_layout.add(estimation::triangle_size(n));
}

Reals ParticleSteps::shared(Routine& routine, Reals values) {
    for (Real& value : values) {
        if ((value->dependence & on_state) == 0) continue;
        if (value->op == Op::input) {
            value = leaf(Op::per_trajectory, value->slot);
            continue;
        }
        const Field field = notes_layout.add(1);
        routine.set(notes, field, {value});
        value = of_trajectory(field);
    }
    return values;
}

Real ParticleSteps::log_likelihood(Routine& for_trajectory, const Reals& particle) {
    const estimation::Sensor& sensor = steps_.setup.system.sensor;
    const Reals measurement = shared(for_trajectory, steps_.measurement);
    if (sensor.log_likelihood) {
        const Real is_whole =
            shared(for_trajectory, {equal(steps_.present_count, static_cast<double>(sensor.size()))})[0];
        return select(is_whole, estimation::evaluated({*sensor.log_likelihood}, particle, measurement)[0], 0);
    }
    const estimation::RealMatrix root = estimation::triangular_root(sensor.noise, steps_.present);
    estimation::RealMatrix inverse;
    for (const Reals& unit : estimation::diagonal(Reals(sensor.size(), 1.0)))
        inverse.push_back(shared(for_trajectory, estimation::solve_lower(root, unit)));
    const Real scale = -0.5 * std::log(2 * std::numbers::pi) * steps_.present_count - estimation::log_determinant(root);

    Reals innovation = sensor.difference(measurement, sensor.at(particle));
    const Reals present = shared(for_trajectory, steps_.present);
    for (std::size_t j = 0; j < present.size(); ++j) innovation[j] = select(present[j], innovation[j], 0);
    const Reals whitened = estimation::multiply(estimation::transposed(inverse), innovation);
    return shared(for_trajectory, {scale})[0] - 0.5 * estimation::dot(whitened, whitened);
}

std::pair<Routine, Routine> ParticleSteps::move(bool is_first) {
    Routine for_trajectory, for_particle;
    const Real even = -std::log(static_cast<double>(steps_.setup.particles)), log_before = own(cloud, log_weight);
    Reals particle = cells(cloud, state);
    Real log_now = even;
    if (is_first) {
        estimation::Belief prior = steps_.prior();
        for (Reals& row : prior.covariance) row = shared(for_trajectory, row);
        particle = motion_.sum(shared(for_trajectory, prior.mean),
                               estimation::multiply(prior.covariance, batch::normals(0, state.count)));
    } else {
        particle = batch::select(steps_.moves, motion_.drawn_at(particle, 0), particle);
        log_now = select(of_trajectory(resamples), even, log_before - of_trajectory(normaliser));
    }
    if (!is_first || steps_.setup.prior.mean) log_now = log_now + log_likelihood(for_trajectory, particle);
    if (!is_first) log_now = select(steps_.exists, log_now, log_before);

    // A particle that is not finite gets weight 0, and must not put NaN into the sums.
    Reals checked = particle;
    checked.push_back(log_now);
    const Real is_alive = estimation::are_finite(checked);
    log_now = select(is_alive, log_now, -HUGE_VAL);
    for_particle.set(cloud, state, batch::select(is_alive, particle, Reals(state.count, 0.0)));
    for_particle.set(cloud, log_weight, {log_now});
    for_particle.find_greatest(notes, peak, {log_now});
    return {for_trajectory, for_particle};
}

Routine ParticleSteps::weigh() const {
    const Real w = exp(own(cloud, log_weight) - of_trajectory(peak));
    Reals terms;
    for (std::size_t k = 0; k < state.count; ++k) {
        const Real x = batch::cell(cloud, state.first + k);
        if (motion_.wraps[k]) terms.push_back(w * sin(x));
        terms.push_back(w * (motion_.wraps[k] ? cos(x) : x));
    }
    Routine routine;
    routine.set(cloud, weight, {w});
    routine.add_up(notes, mass, {w});
    routine.add_up(notes, square_mass, {w * w});
    routine.add_up(notes, sums, terms);
    return routine;
}

Routine ParticleSteps::centre() const {
    const Reals sum = cells(notes, sums);
    Reals means;
    for (std::size_t at = 0; at < sum.size(); ++at) {
        const bool is_angle = motion_.wraps[means.size()];
        means.push_back(is_angle ? atan2(sum[at], sum[at + 1]) : sum[at] / own(notes, mass));
        if (is_angle) ++at;
    }
    Routine routine;
    routine.set(notes, mean, means);
    return routine;
}

Routine ParticleSteps::second_moments(bool whole) const {
    const Reals offset = motion_.difference(cells(cloud, state), cells(notes, mean, batch::Reach::group));
    Routine routine;
    for (std::size_t i = 0; i < offset.size(); ++i) {
        for (std::size_t j = whole ? 0 : i; j <= i; ++j)
            routine.add_up(notes, {moments.first + estimation::triangle_size(i) + j, 1},
                           {own(cloud, weight) * offset[i] * offset[j]});
    }
    return routine;
}

Routine ParticleSteps::conclude(bool whole) const {
    const Setup& setup = steps_.setup;
    const Real total = own(notes, mass), ess = total * total / own(notes, square_mass),
               gain = own(notes, peak) + log(total);
    estimation::Belief belief{cells(notes, mean), estimation::unpacked(cells(notes, moments), true),
                              estimation::Form::covariance};
    for (std::size_t i = 0; i < state.count; ++i) {
        for (std::size_t j = 0; j < state.count; ++j)
            belief.covariance[i][j] = whole || i == j ? belief.covariance[i][j] * (1 / total) : 0;
    }
    const Real is_finite = belief.is_finite() * steps_.truth_is_finite, is_valid = steps_.exists * is_finite;
    const Real is_measured = setup.system.sensor.log_likelihood
                                 ? equal(steps_.present_count, static_cast<double>(steps_.present.size()))
                                 : less(0, steps_.present_count);
    const Real due =
        is_finite * is_measured *
        (setup.ess_threshold == 1 ? 1 : less(ess, setup.ess_threshold * static_cast<double>(setup.particles)));

    Routine routine;
    steps_.conclude(routine, belief, is_finite);
    routine.set(notes, normaliser, batch::or_nan(is_finite, {gain}));
    routine.set(notes, is_due, {select(steps_.exists, due, own(notes, is_due))});
    routine.set(notes, resamples, {setup.data.is_ragged ? due * estimation::known(estimation::step_is_followed) : due});
    steps_.accumulate(routine, Columns::likelihood, select(is_measured, gain, 0));
    steps_.accumulate(routine, Columns::least_effective,
                      select(is_valid, sampling_variance(steps_, belief, ess, due, routine), 0));
    Steps::write(routine, steps_.columns.ess, is_valid, {ess});
    Steps::write(routine, steps_.columns.resampled, 1, {due});
    return routine;
}

}  // namespace orrery::filter
