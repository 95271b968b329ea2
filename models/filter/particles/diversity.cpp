#include "models/filter/particles/diversity.hpp"

namespace orrery::filter {
namespace {

/// These two return `otherwise` if `value` is NaN.
Real at_most(const Real& otherwise, const Real& value) {
    return select(less(value, otherwise), value, otherwise);
}

Real at_least(const Real& otherwise, const Real& value) {
    return select(less(otherwise, value), value, otherwise);
}

}  // namespace

Real sampling_variance(const Steps& steps, const estimation::Belief& belief, const Real& ess, const Real& resamples,
                       batch::Routine& routine) {
    const estimation::NoisyFunction& motion = steps.setup.system.motion;
    const std::size_t n = motion.size();
    const estimation::RealMatrix slopes = motion.jacobian_at(belief.mean);
    const Reals deviations = belief.deviations(), before = batch::cells(carried, steps.columns.diversity);
    const Real fall = before[2 * n] / ess;

    Reals now(before.size());
    Real worst = 1 / ess;
    for (std::size_t k = 0; k < n; ++k) {
        // An exactly known state has no diversity to lose. Its deviation is only the rounding error of the mean.
        const Real& deviation = deviations[k];
        const Real differs = less(30 * epsilon(steps.precision) * abs(belief.mean[k]), deviation);
        const Real kept = select(steps.moves, at_most(1, abs(slopes[k][k])), 1) * before[n + k],
                   added = select(steps.moves, estimation::dot(motion.noise[k], motion.noise[k]), 0);
        // If one of two distant modes disappears, the deviation falls much further than the weights explain.
        const Real narrowing = at_most(fall * fall, kept / deviation),
                   parting = at_least(1, 1 + added / (deviation * deviation));
        const Real inherited = at_most(1, select(before[k], before[k] * narrowing / parting, 0));
        worst = at_least(worst, inherited);
        now[k] = select(resamples * differs, at_least(inherited, 1 / ess), inherited);
        now[n + k] = deviation;
    }
    now[2 * n] = select(resamples, static_cast<double>(steps.setup.particles), ess);
    routine.set(carried, steps.columns.diversity, now);
    return worst;
}

}  // namespace orrery::filter
