#include "models/filter/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/estimation/rounding.hpp"

namespace orrery::filter {
namespace {

/// Effective particle counts: the goal when `particles` is automatic, and the minimum when the user sets it.
constexpr double wanted_particles = 100, fewest_particles = 20;

/// The next particle count to try when `particles` is automatic. The sequence is fixed, so the final count is
/// reproducible.
std::optional<std::size_t> more_particles(const Setup& setup) {
    constexpr double most = 5e6, max_moves = 2e10;
    const double next = 4 * static_cast<double>(setup.particles),
                 moves = next * static_cast<double>(setup.data.count) * static_cast<double>(setup.data.steps);
    if (setup.particles == 0 || setup.keys["particles"].given || next > most || moves > max_moves) return std::nullopt;
    return static_cast<std::size_t>(next);
}

}  // namespace

Diagnostics::Diagnostics(const Setup& setup, const Columns& columns, Precision precision, Sink& sink)
    : setup_(setup), columns_(columns), precision_(precision), sink_(sink) {}

Diagnostics::Status Diagnostics::status_of(const TrajectoryGroup& group, std::size_t trajectory,
                                           std::size_t steps) const {
    const double* statistics = &group.statistics[(trajectory - group.trajectories.first) * Columns::statistic_count];
    const auto failed_steps = static_cast<std::size_t>(statistics[Columns::failed_steps]);
    const bool has_failed = failed_steps > 0;
    return {has_failed ? std::optional(std::min(steps, setup_.data.length(trajectory)) - failed_steps) : std::nullopt,
            statistics[Columns::rounded_steps] > 0 || (!has_failed && !std::isfinite(statistics[Columns::likelihood])),
            1 / statistics[Columns::least_effective]};
}

void Diagnostics::restart_if_needed(const TrajectoryGroup& group, std::size_t steps) const {
    const bool may_use_square_root = setup_.particles == 0 && columns_.form == estimation::Form::covariance;
    const auto particles = more_particles(setup_);
    if (!may_use_square_root && !particles) return;
    for (std::size_t b = group.trajectories.first; b < group.trajectories.end(); ++b) {
        const Status status = status_of(group, b, steps);
        if (status.failed_step ||
            (may_use_square_root ? status.loses_precision : status.effective_particles < wanted_particles))
            throw StartAgain{Revision{particles.value_or(0), may_use_square_root}.numbers()};
    }
}

Violation Diagnostics::divergence(std::size_t trajectory, std::size_t step) const {
    Violation violation{Check::convergence, "setup.motion",
                        fmt::format("the estimate of trajectory {} stopped being finite at step {}", trajectory, step),
                        "Check the formulas, the prior and the units."};
    if (setup_.particles > 0) {
        violation.cause += ", or the weights of all its particles vanished";
        violation.advice += " Or use more particles.";
    } else if (setup_.has_exact_measurements()) {
        violation.cause += ", or an exact measurement contradicted a value that was known exactly";
        violation.advice += " Or give the sensor or the motion some noise.";
    }
    if (precision_ == Precision::float32) violation.advice += " If the cause is overflow, float64 may help.";
    return violation;
}

Violation Diagnostics::collapse(std::size_t trajectory, double effective) const {
    const std::string cause =
        fmt::format("the particle cloud of trajectory {} collapsed: {:.3g} of {} particles were effective", trajectory,
                    effective, setup_.particles);
    if (setup_.suspects_degrees()) {
        Violation violation = estimation::angles_in_degrees(", and " + cause);
        violation.check = Check::convergence;
        return violation;
    }
    // The effective count is never below 1, so a count near 1 says little about how many particles are needed.
    const double factor = effective < 3 ? 1000 : 2 * wanted_particles / effective,
                 enough = rounded_up(factor * static_cast<double>(setup_.particles));
    Violation violation{Check::convergence, "setup.particles", cause, "", {}, 1 / effective};
    if (enough <= 1e8) violation.fix = {count_edit("setup.particles", static_cast<std::size_t>(enough))};
    violation.advice = fmt::format(
        "{}{} narrow the prior, remove outliers from the measurements, or use ekf or ukf.",
        enough <= 1e8 ? fmt::format("Use {:.0f} particles", enough) : "",
        enough > 1e8
            ? "No feasible number of particles is likely to be enough, so"
            : (setup_.keys["particles"].given ? ", or remove the key to choose the number automatically. Or" : ". Or"));
    return violation;
}

Violation Diagnostics::rounding(std::size_t trajectory) const {
    return estimation::precision_violation(fmt::format("in trajectory {} a state, a measurement or the prior is too "
                                                       "large relative to a standard deviation for the "
                                                       "precision of {}",
                                                       trajectory, name_of(precision_)),
                                           precision_, setup_.method.magnification(setup_.system));
}

void Diagnostics::add_group(const TrajectoryGroup& group, std::size_t steps) {
    const double enough = setup_.keys["particles"].given ? fewest_particles : wanted_particles;
    for (std::size_t b = group.trajectories.first; b < group.trajectories.end(); ++b) {
        const Status status = status_of(group, b, steps);
        totals_.rejected +=
            group.statistics[(b - group.trajectories.first) * Columns::statistic_count + Columns::rejected];
        if (status.effective_particles < totals_.least_effective) {
            totals_.least_effective = status.effective_particles;
            if (totals_.least_effective < enough) sink_.stop_unless_accepted(collapse(b, totals_.least_effective));
        }
        if (status.loses_precision && ++totals_.rounded == 1) sink_.stop_unless_accepted(rounding(b));
        if (status.failed_step && ++totals_.failed == 1) sink_.stop_unless_accepted(divergence(b, *status.failed_step));
    }
}

bool Diagnostics::check_consistency(const Innovations& innovations) {
    const auto [nis, count, degrees] = innovations;
    const std::string mean =
        fmt::format("the mean NIS is {:.3g} for {:.3g} measured components", nis / count, degrees / count);
    if (nis > 2 * degrees && setup_.suspects_degrees())
        sink_.stop_unless_accepted(estimation::angles_in_degrees(", and " + mean));
    if (const bool is_off = nis > 2 * degrees || nis < degrees / 2; !is_off) return false;
    sink_.warn(mean + ": the filter is " +
               (nis > degrees ? "overconfident; raise Q or R" : "underconfident; lower Q or R"));
    return true;
}

void Diagnostics::conclude(const Innovations& innovations) {
    const std::size_t count = setup_.data.count;
    if (totals_.failed > 0) {
        const std::string text =
            fmt::format("the estimates of {} of {} trajectories stopped being finite", totals_.failed, count);
        if (totals_.failed == static_cast<double>(count)) throw RunError(text);
        sink_.note(text + "; `failed_step` says where");
    }
    if (setup_.particles == 0) {
        check_consistency(innovations);
        if (totals_.rejected > 0.1 * innovations.count)
            sink_.warn(fmt::format("the gate rejected {:.3g} % of the measurements; raise gate_probability, Q or R",
                                   100 * totals_.rejected / innovations.count));
        return;
    }
    sink_.note(fmt::format("{} {} particles, of which at least {:.0f} were effective",
                           setup_.keys["particles"].given ? "used" : "chose", setup_.particles,
                           std::floor(totals_.least_effective)));
}

}  // namespace orrery::filter
