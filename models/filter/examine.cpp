#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/filter/setup.hpp"

namespace orrery::filter {
namespace {

/// Refuses the first value for which `is_bad(value, trajectory, step)` holds.
template <class Test>
void refuse_any(const Recordings& data, const Series& series, const char* cause, const char* mend, Test is_bad) {
    for (std::size_t b = 0; series && b < (series.is_shared ? 1 : data.count); ++b) {
        for (std::size_t k = 0; k < data.length(b); ++k) {
            const double* row = data.row(series, b, k);
            if (std::any_of(row, row + series.width, [&](double value) { return is_bad(value, b, k); }))
                throw InputError(data.where(b, k, series.is_shared) + cause, mend, series.place);
        }
    }
}

void check_data(const Setup& setup) {
    const Recordings& data = setup.data;
    const auto is_not_finite = [](double value, std::size_t, std::size_t) { return !std::isfinite(value); };
    const auto is_infinite = [](double value, std::size_t, std::size_t) { return std::isinf(value); };
    refuse_any(data, data.times, "the time is NaN, missing or infinite", "Give every step a time.", is_not_finite);
    refuse_any(
        data, data.times, "the time falls",
        "Times must never decrease. Sort the rows, or tell trajectories apart with `trajectory`.",
        [&](double time, std::size_t b, std::size_t k) { return k > 0 && time < *data.row(data.times, b, k - 1); });
    for (const Series& input : data.inputs)
        refuse_any(data, input, "the input is NaN, missing or infinite", "Give a finite number for every step.",
                   is_not_finite);
    refuse_any(data, data.truth, "the truth is infinite", "Give a finite number, or NaN where it is not known.",
               is_infinite);
    if (setup.simulates)
        refuse_any(data, data.truth, "the truth is NaN or missing", "A simulation needs the whole state at every step.",
                   is_not_finite);
    if (!setup.has_gaps()) return;
    refuse_any(data, data.measurements, "a measurement is infinite",
               "Give a finite number, or NaN for one that was not measured.", is_infinite);
    refuse_any(data, data.measurements, "the first measurement is incomplete, and the filter starts from it",
               "Leave out that row, or give initial.mean.", [&](double value, std::size_t, std::size_t k) {
                   return k == 0 && !setup.prior.mean && std::isnan(value);
               });
}

bool is_measured(const Setup& setup, std::size_t trajectory, std::size_t step) {
    if (setup.simulates || setup.data.shares_steps() != setup.data.measurements.is_shared) return true;
    const double* row = setup.data.row(setup.data.measurements, trajectory, step);
    return std::any_of(row, row + setup.system.sensor.size(), [](double value) { return !std::isnan(value); });
}

/// Q and R that change from step to step, wherever they are used.
void check_noise(const Setup& setup) {
    const auto& [motion, sensor] = setup.system;
    if (motion.noise_is_valid.constant() && sensor.noise_is_valid.constant()) return;
    const Recordings& data = setup.data;
    const std::size_t count = data.shares_steps() ? 1 : data.count,
                      together = divide_up<std::size_t>(65536, data.steps);
    for (std::size_t first = 0; first < count; first += together) {
        const auto known = data.known({first, std::min(together, count - first)}, {0, data.steps});
        const auto valid = estimation::values_in(known, {motion.noise_is_valid, sensor.noise_is_valid});
        for (std::size_t at = 0; at < valid[0].size(); ++at) {
            const std::size_t b = first + at / data.steps, k = at % data.steps;
            if (k >= data.length(b)) continue;
            if (valid[0][at] == 0 && k > 0 && known[estimation::step_length][at] > 0)
                motion.refuse_noise(data.where(b, k, data.shares_steps()));
            if (valid[1][at] == 0 && is_measured(setup, b, k))
                sensor.refuse_noise(data.where(b, k, data.shares_steps()));
        }
    }
}

}  // namespace

Remarks examine(const Setup& setup, Precision precision) {
    check_data(setup);
    check_noise(setup);
    Remarks remarks;
    if (!setup.simulates && setup.system.sensor.has_angles_like_degrees(setup.keys["measurements"].reals(), 0))
        remarks.warnings.emplace_back(estimation::Sensor::degrees_warning);
    const auto is_zero = [](const batch::Reals& row) {
        return std::ranges::all_of(row, [](const Real& entry) { return entry.is(0); });
    };
    if (setup.particles > 0 && std::ranges::all_of(setup.system.motion.noise, is_zero))
        remarks.warnings.emplace_back(
            "Q is 0, so copies of a particle never part and the cloud collapses; give the motion some noise");
    if (precision == Precision::float32 && setup.method.alpha < 0.1)
        remarks.warnings.emplace_back(
            "with alpha below 0.1, float32 rounds the sigma points' differences away; raise alpha, or use float64");
    return remarks;
}

}  // namespace orrery::filter
