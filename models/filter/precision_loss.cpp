#include "models/filter/precision_loss.hpp"

#include <algorithm>

#include "models/estimation/rounding.hpp"

namespace orrery::filter {
namespace {

double limit_for(const Steps& steps) {
    return estimation::largest_resolved(steps.precision, steps.setup.method.magnification(steps.setup.system));
}

/// A standard deviation of 0 belongs to an exact or absent quantity, and is ignored.
Real exceeds(const Real& size, const Real& resolved) {
    return select(less(resolved, size), less(0, resolved), 0);
}

}  // namespace

Real precision_loss(const Steps& steps, const estimation::Belief& belief) {
    if (!steps.columns.checks_rounding || steps.setup.has_exact_measurements()) return 0;
    const estimation::NoisyFunction& motion = steps.setup.system.motion;
    const Reals deviations = belief.deviations();
    Real count;
    for (std::size_t k = 0; k < motion.size(); ++k) {
        // For other states the motion may legitimately shrink the deviation to 0.
        const bool has_noise = !estimation::dot(motion.noise[k], motion.noise[k]).is(0);
        const bool persists =
            motion.jacobian[k][k].is(1) && steps.setup.particles == 0 && !steps.setup.prior.is_singular();
        if (has_noise || persists) count = count + exceeds(abs(belief.mean[k]), limit_for(steps) * deviations[k]);
    }
    return count;
}

Real precision_loss(const Steps& steps, const Reals& deviations, bool is_first, batch::Routine& routine) {
    const estimation::Sensor& sensor = steps.setup.system.sensor;
    const Columns& columns = steps.columns;
    Real count;
    for (std::size_t j = 0; j < deviations.size(); ++j) {
        // The covariance form stores the square of the update's shrink factor, and four digits of that must remain.
        if (columns.form == estimation::Form::covariance) count = count + less(1e6 * sensor.noise[j][j], deviations[j]);
        if (!columns.checks_rounding) continue;
        count = count + exceeds(abs(steps.measurement[j]), limit_for(steps) * deviations[j]);
        if (columns.widest.count == 0) continue;

        // A wide belief leaves rounding errors in the square root once states are mixed. The first update may not mix
        // them.
        const auto seen = std::ranges::count_if(sensor.jacobian[j], [](const Real& slope) { return !slope.is(0); });
        if (is_first && seen <= 1) continue;
        const Field field{columns.widest.first + j, 1};
        const Real widest = batch::cell(carried, field.first);
        count = count + exceeds(widest, 2 * estimation::largest_resolved(steps.precision) * deviations[j]);
        routine.set(carried, field, {select(less(widest, deviations[j]), deviations[j], widest)});
    }
    return count;
}

}  // namespace orrery::filter
