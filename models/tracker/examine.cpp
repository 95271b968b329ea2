#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/estimation/rounding.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {
namespace {

void check_noise(const Setup& setup, const estimation::ColumnValues& known) {
    const auto& [motion, sensor] = setup.system;
    const auto holds = estimation::values_in(
        known, {motion.noise_is_valid, sensor.noise_is_valid,
                sensor.noise_is_definite() + less(0, estimation::dot(motion.noise[0], motion.noise[0]))});
    for (std::size_t scan = 0; scan < holds[0].size(); ++scan) {
        const auto where = [&] { return fmt::format("at {} s: ", known[estimation::step_time][scan]); };
        const bool moves = scan > 0 || setup.given_scene().time_before;
        if (holds[0][scan] == 0 && moves) motion.refuse_noise(where());
        if (holds[1][scan] == 0) sensor.refuse_noise(where());
        if (holds[2][scan] == 0 && moves)
            throw InputError(where() + "R is singular and the motion has no noise, so a gate would have no width",
                             "Give the sensor or the motion some noise.", sensor.noise_place);
    }
}

/// The largest magnitude of each measured component, in SI units.
std::vector<double> largest_detections(const Setup& setup, std::span<const double> rows) {
    const estimation::Sensor& sensor = setup.system.sensor;
    std::vector<double> largest(sensor.size());
    for (std::size_t axis = 0; axis < largest.size(); ++axis) {
        if (sensor.wraps[axis]) {
            largest[axis] = std::numbers::pi;
        } else if (setup.simulates) {
            for (const auto& [low, high] : setup.region) largest[axis] = std::max({largest[axis], -low, high});
        } else {
            for (std::size_t at = 1 + axis; at < rows.size(); at += 1 + sensor.size())
                largest[axis] = std::max(largest[axis], std::abs(rows[at]));
        }
    }
    return largest;
}

/// Tracks lie near the detections, so the detections show in advance whether the precision suffices.
std::optional<Violation> check_precision(const Setup& setup, const estimation::ColumnValues& known,
                                         std::span<const double> rows, Precision precision) {
    const auto& [motion, sensor] = setup.system;
    const double magnification = setup.method.magnification(setup.system),
                 limit = estimation::largest_resolved(precision, magnification);
    if (limit > 1e13) return std::nullopt;
    const std::vector<double> largest = largest_detections(setup, rows);
    const Real distance = setup.simulates ? 0 : sqrt(estimation::dot(sensor.position, sensor.position));
    const Real drift = sqrt(estimation::dot(motion.noise[0], motion.noise[0]));
    for (std::size_t axis = 0; axis < largest.size(); ++axis) {
        const Real noise = sensor.noise[axis][axis], size = largest[axis] + (sensor.wraps[axis] ? 0 : distance),
                   deviation = sensor.wraps[axis] ? noise : select(noise, noise, drift);
        const auto ratios = estimation::values_in(known, {select(deviation, size / deviation, 0)})[0];
        if (const double worst = ratios.empty() ? 0 : std::ranges::max(ratios); worst > limit)
            return estimation::precision_violation(
                fmt::format("{} reaches {:.2g} times its noise, which exceeds the precision of {}",
                            sensor.components[axis].name, worst, name_of(precision)),
                precision, magnification);
    }
    return std::nullopt;
}

}  // namespace

std::vector<Violation> check_scans(const Setup& setup, std::span<const double> detections, Precision precision) {
    const estimation::ColumnValues known = setup.known({0, setup.given_scene().times.size()});
    check_noise(setup, known);
    std::vector<Violation> violations;
    // Unlike a single trajectory's angles, unlabelled detections cannot be unwrapped, so this is an error.
    if (setup.system.sensor.has_angles_like_degrees(detections, 1))
        violations.push_back(estimation::angles_in_degrees());
    if (const auto violation = check_precision(setup, known, detections, precision)) violations.push_back(*violation);
    return violations;
}

Violation track_failure(const Setup& setup, std::int64_t id, double time) {
    return {Check::convergence, setup.simulates ? "setup.simulate" : "setup.detections",
            fmt::format("the estimate of track {} stopped being finite in the scan at {} s", id, time),
            "Check the detections of that scan, the noise and the units."};
}

Remarks examine(const Setup& setup, Precision precision) {
    const Scene& scene = setup.given_scene();
    const Setting& detections = setup.keys["detections"];
    Remarks remarks{
        .violations = check_scans(setup, detections.given ? detections.reals() : std::span<const double>(), precision)};
    const std::size_t rows = scene.detections.rows();
    if (rows >= 20 && 10 * scene.times.size() > 9 * rows && !setup.keys["times"].given && !setup.keys["scans"].given)
        remarks.warnings.emplace_back(
            "nearly every detection has a different time, so each forms its own scan; unless there is only one target, "
            "give all detections of a scan the same time");
    return remarks;
}

}  // namespace orrery::tracker
