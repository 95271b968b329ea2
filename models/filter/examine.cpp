#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/filter/setup.hpp"

namespace orrery::filter {
namespace {

/// Throws InputError at the first value for which `is_bad(value, trajectory, step)` is true.
template <class Test>
void refuse_any(const TrajectoryData& data, const StepData& series, const char* cause, const char* hint, Test is_bad) {
    for (std::size_t b = 0; series && b < (series.is_shared && !data.has_own_intervals ? 1 : data.count); ++b) {
        for (std::size_t k = data.window.first, end = data.steps_of(b).end(); k < end; ++k) {
            const double* row = data.row(series, b, k);
            if (std::any_of(row, row + series.width, [&](double value) { return is_bad(value, b, k); }))
                throw InputError(data.where(b, k, series.is_shared) + cause, hint, series.place);
        }
    }
}

bool is_measured(const Setup& setup, std::size_t trajectory, std::size_t step) {
    if (setup.simulates || setup.data.shares_steps() != setup.data.measurements.is_shared) return true;
    const double* row = setup.data.row(setup.data.measurements, trajectory, step);
    return std::any_of(row, row + setup.system.sensor.size(), [](double value) { return !std::isnan(value); });
}

/// Outside this range the square of a standard deviation overflows or underflows float32. Each state is checked after
/// the first prediction.
std::optional<Violation> check_range_of_float32(const Setup& setup) {
    constexpr double least = 1e-14, most = 1e17;
    const estimation::NoisyFunction& motion = setup.system.motion;
    if (!setup.prior.mean || setup.data.window.count < 2 || !setup.has_graphs) return std::nullopt;
    batch::Reals variances;
    for (std::size_t k = 0; k < motion.size(); ++k)
        variances.push_back(estimation::dot(setup.prior.root[k], setup.prior.root[k]) +
                            estimation::dot(motion.noise[k], motion.noise[k]));
    const auto at_step_1 = estimation::values_in(setup.data.known({0, 1}, {1, 1}), variances);
    for (std::size_t k = 0; k < motion.size(); ++k) {
        const double deviation = std::sqrt(at_step_1[k][0]);
        if (deviation > most || (deviation > 0 && deviation < least))
            return Violation{
                Check::precision, "compute.precision",
                fmt::format("the standard deviation of {} is {:.2g}, and its square is outside the range of float32",
                            motion.components[k].name, deviation),
                "Use float64, or other units.", use_float64()};
    }
    return std::nullopt;
}

}  // namespace

void check_data(const Setup& setup) {
    const TrajectoryData& data = setup.data;
    const auto is_not_finite = [](double value, std::size_t, std::size_t) { return !std::isfinite(value); };
    const auto is_infinite = [](double value, std::size_t, std::size_t) { return std::isinf(value); };
    refuse_any(data, data.times, "the time is NaN, missing or infinite", "Give every step a time.", is_not_finite);
    refuse_any(data, data.times, "the time decreases",
               "Times must never decrease. Sort the rows, or separate the trajectories with `trajectory`.",
               [&](double time, std::size_t b, std::size_t k) { return time < data.time_before(b, k); });
    for (const StepData& input : data.inputs)
        refuse_any(data, input, "the input is NaN, missing or infinite", "Give a finite number for every step.",
                   is_not_finite);
    refuse_any(data, data.truth, "the truth is infinite", "Give a finite number, or NaN where it is not known.",
               is_infinite);
    if (setup.simulates)
        refuse_any(data, data.truth, "the truth is NaN or missing", "A simulation needs the whole state at every step.",
                   is_not_finite);
    if (!setup.has_missing_values()) return;
    refuse_any(data, data.measurements, "a measurement is infinite",
               "Give a finite number, or NaN for one that was not measured.", is_infinite);
    refuse_any(data, data.measurements, "the first measurement is incomplete, and the filter starts from it",
               "Remove that row, or give initial.mean.", [&](double value, std::size_t, std::size_t k) {
                   return k == 0 && !setup.prior.mean && std::isnan(value);
               });
}

bool check_noise(const Setup& setup) {
    if (setup.large_system) return check_noise(*setup.large_system, setup.system, setup.data);
    const auto& [motion, sensor] = setup.system;
    const batch::Reals tests{motion.noise_is_valid, sensor.noise_is_valid, sensor.noise_is_definite()};
    if (std::ranges::all_of(tests, [](const Real& test) { return test.constant().has_value(); })) return tests[2].is(0);
    const TrajectoryData& data = setup.data;
    estimation::StepFunctions holds(tests);
    bool is_exact = false;
    for (std::size_t b = 0; b < (data.shares_steps() ? 1 : data.count); ++b) {
        const Range steps = data.steps_of(b);
        const auto known = data.known({b, 1}, steps);
        const std::vector<double> rows = holds.rows(known);
        for (std::size_t at = 0, k = steps.first; at < steps.count; ++at, ++k) {
            if (rows[3 * at] == 0 && k > 0 && known[estimation::step_length][at] > 0)
                motion.refuse_noise(data.where(b, k, data.shares_steps()));
            if (rows[3 * at + 1] == 0 && is_measured(setup, b, k))
                sensor.refuse_noise(data.where(b, k, data.shares_steps()));
            is_exact = is_exact || (rows[3 * at + 2] == 0 && is_measured(setup, b, k));
        }
    }
    return is_exact;
}

Remarks examine(const Setup& setup, Precision precision) {
    Remarks remarks;
    if (setup.is_online) return remarks;
    check_data(setup);
    if (setup.has_exact_measurements())
        remarks.notes.emplace_back("R is singular, so part of the measurement is treated as exact");
    if (setup.suspects_degrees())
        remarks.warnings.emplace_back(
            R"(measured angles exceed 7 radians; set sensor.angle_unit = "deg" if they are degrees, or else "rad")");
    if (setup.particles > 0 && has_no_noise(setup.system.motion) && !setup.keys["ess_threshold"].given)
        remarks.notes.emplace_back("Q is 0, so the particles are not resampled: their copies would stay identical");
    if (const auto violation = precision == Precision::float32 ? check_range_of_float32(setup) : std::nullopt)
        remarks.violations.push_back(*violation);
    return remarks;
}

}  // namespace orrery::filter
