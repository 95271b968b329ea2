#include "models/pulse/stepping/step_monitor.hpp"

#include <fmt/format.h>

#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// The limit on `rk4ip`'s estimated error over the chain. The true error can be twice the estimate.
constexpr double max_error = 0.008;
constexpr double max_drift = 0.005;

/// float32's relative energy drift per step, and the total change of power that it can represent.
constexpr double drift_of_float32 = 1e-7, range_of_float32 = 1e30;

/// Stands for infinity, but is finite in float32.
constexpr double no_limit = 1e30;

double steps_over(const Element& element, double parts) {
    return parts * std::max(std::ceil(element.length / parts / element.medium->stepper.step - 1e-9), 1.0);
}

}  // namespace

double equal_step(const Element& element) {
    return element.length / steps_over(element, as_real(element.rows));
}

StepMonitor::StepMonitor(const Setup& setup, const Space& space, Precision precision, Sink& sink)
    : setup_(setup), space_(space), precision_(precision), sink_(sink), rows_(setup.rows()) {}

double StepMonitor::conserved(const Element& element, const Snapshot& snapshot) const {
    if (!element.takes_steps || !element.medium->is_lossless() || space_.plane.absorber > 0 || space_.plane.is_uppe)
        return 0;
    if (element.medium->band)
        return element.medium->raman.fraction > 0 || element.medium->rotates() ? 0 : snapshot.energy;
    if (element.medium->shock_time == 0) return snapshot.energy;
    return std::abs(element.medium->shock_time * element.omega - 1) < 1e-9 ? snapshot.photons : 0;
}

void StepMonitor::observe_entrance(const Element& element, const Snapshot& snapshot) {
    state_.conserved = conserved(element, snapshot);
    state_.energy = snapshot.energy;
}

void StepMonitor::observe_row(const Element* element, std::size_t row, const StepperState& stepper,
                              const Snapshot& snapshot) {
    rows_[row] = {snapshot, space_.grid};
    if (element == nullptr || !element->medium) return;
    if (!std::isfinite(snapshot.energy)) fail(*element, stepper);
    const bool is_single = precision_ == Precision::float32;
    const double least = space_.power * space_.grid.window / range_of_float32,
                 rounding = drift_of_float32 * stepper.accepted;
    if (is_single && snapshot.energy < least && state_.energy >= least)
        stop_for_precision(*element, stepper.z, "the light has fallen by over 300 dB, out of the range of float32", 1);
    if (!(state_.conserved > 0)) {
        if (is_single && rounding > 2 * max_drift)
            stop_for_precision(*element, stepper.z, fmt::format("the rounding of {} steps adds up", stepper.accepted),
                               rounding);
        return;
    }
    const double drift = conserved(*element, snapshot) / state_.conserved - 1;
    // Over a long distance a much smaller drift shifts the phase, by about a quarter of this product.
    const bool spoils_phase = is_single && std::min(std::abs(drift), rounding / 3) * std::abs(stepper.phase) > 0.1;
    if (std::abs(drift) <= max_drift && !spoils_phase) return;
    const std::string cause =
        fmt::format("the {}, which this element conserves, has drifted by {:+.2g}",
                    element->medium->shock_time == 0 || element->medium->band ? "energy" : "number of photons", drift);
    if (spoils_phase || (is_single && 4 * rounding > std::abs(drift))) {
        stop_for_precision(*element, stepper.z, cause, std::abs(drift));
    } else {
        stop_for_step(*element, element->label_at(element->z(stepper.z)) + ": " + cause,
                      std::pow(max_drift / 4 * stepper.z / std::abs(drift), 0.25), std::abs(drift));
    }
}

StepControl StepMonitor::control_for(const Equation& equation, const Segment& segment, std::size_t row,
                                     bool is_periodic) {
    const Element& element = *equation.element;
    const StepperSettings& stepper = element.medium->stepper;
    const double least = precision_ == Precision::float32 ? min_float32_tolerance : 1e-15;
    const StepBounds bounds(setup_, equation, space_.grid, rows_[element.first_row + row - 1], is_periodic,
                            segment.from, segment.to);
    StepControl control{.target = segment.to,
                        .longest = std::min(stepper.step / element.length,
                                            equation.carrier ? std::min(equation.carrier->longest_step, 1.0) : 1),
                        .tolerance = std::max(stepper.tolerance, least),
                        .least_tolerance = setup_.accepts_step_errors ? 0 : least,
                        .resonant = 1,
                        .error_limit = setup_.accepts_step_errors ? no_limit : max_error - state_.earlier_error,
                        .sign = segment.sign};
    if (!stepper.is_adaptive) {
        // Without breakpoints all steps of an element are exactly equal, and so share one propagator.
        control.steps =
            steps_over(element, segment.is_whole_row ? as_real(element.rows) : 1 / (segment.to - segment.from));
        control.origin = segment.is_whole_row ? 0 : segment.from;
        if (!segment.is_jump()) check_fixed_step(element, bounds, 1 / control.steps);
    } else if (!setup_.accepts_step_errors && !segment.is_jump()) {
        control.longest = std::min({control.longest, bounds.collision, bounds.crossing, bounds.scattered});
        control.resonant = std::min(bounds.resonant, 1.0);
    }
    return control;
}

void StepMonitor::check_fixed_step(const Element& element, const StepBounds& bounds, double step) {
    const auto stop = [&](const char* cause, double longest) {
        stop_for_step(element, fmt::format("{}: {}", element.label, cause),
                      longest * element.length / equal_step(element), step / longest);
    };
    if (step > 2 * bounds.collision && step * bounds.rate > 0.01)
        stop("pulses pass through each other within one step", bounds.collision);
    if (step > 2 * bounds.crossing && bounds.crossing < 0.15)
        stop("the light could cross the edge of the window within one step", bounds.crossing);
    if (step > bounds.resonant / 0.9 && bounds.sideband_gain > (setup_.has_noise ? 1 : 20))
        stop("equal steps this long would amplify false sidebands", bounds.resonant);
}

void StepMonitor::check(const Element& element, const StepControl& control, std::span<const StepperState> steppers) {
    const StepperState& worst = *std::ranges::max_element(steppers, {}, &StepperState::error);
    // A device without float64 pauses at the nearest float32.
    if (worst.error <= control.error_limit * (worst.paused != 0 ? 0.9999 : 1)) return;
    // The error scales as the fourth power of the step, and may grow as the square of the distance.
    const double error = state_.earlier_error + worst.error;
    const Element* blamed = worst.error < state_.largest_error ? &setup_.chain[state_.worst_element] : &element;
    double factor = std::pow(max_error / 4 * squared(blamed == &element ? worst.z : 1) / std::min(error, 1.0), 0.25);
    // The pulse may still compress; limiting each step to this nonlinear phase allows for that.
    constexpr double safe_phase = 0.05;
    if (blamed == &element)
        factor = std::min(factor, safe_phase * element.length / (worst.fastest * equal_step(element)));
    stop_for_step(*blamed,
                  fmt::format("{}: the error of the steps has reached about {:.2g} %",
                              element.label_at(element.z(worst.z)), 100 * std::min(error, 1.0)),
                  factor, error);
}

void StepMonitor::check_exit(const Element& element, std::span<const StepperState> steppers) {
    if (!element.takes_steps) return;
    if (setup_.accepts_step_errors && element.medium->stepper.is_adaptive)
        sink_.stop_unless_accepted({Check::step, element.medium->stepper.key,
                                    element.label + ": only the error of each single step was controlled"});
    if (element.medium->stepper.is_adaptive) return;
    check(element, {.error_limit = std::max(max_error - state_.earlier_error, 0.0)}, steppers);
    const double error = std::ranges::max(steppers, {}, &StepperState::error).error;
    state_.earlier_error += error;
    if (error <= state_.largest_error) return;
    state_.largest_error = error;
    state_.worst_element = static_cast<std::size_t>(&element - setup_.chain.data());
}

/// The step should be multiplied by `factor`.
void StepMonitor::stop_for_step(const Element& element, const std::string& cause, double factor, double size) {
    const StepperSettings& stepper = element.medium->stepper;
    factor = std::min(factor, 0.7);
    const double value =
        rounded_down(stepper.is_adaptive ? std::max(std::min(stepper.tolerance, 1e-6) * std::pow(factor, 4), 1e-15)
                                         : factor * equal_step(element));
    sink_.stop_unless_accepted({Check::step,
                                stepper.key,
                                cause,
                                stepper.is_adaptive
                                    ? fmt::format("Lower `stepper.tolerance` to {}.", value)
                                    : fmt::format("Shorten `stepper.step` to {}, or let `erk43` choose the steps.",
                                                  format_quantity(value, "m")),
                                {number_edit(stepper.key, value)},
                                size});
}

void StepMonitor::stop_for_precision(const Element& element, double z, const std::string& cause, double size) {
    sink_.stop_unless_accepted({Check::precision, "compute.precision", element.label_at(element.z(z)) + ": " + cause,
                                "Use float64.", use_float64(), size});
}

void StepMonitor::fail(const Element& element, const StepperState& stepper) {
    const bool is_fixed = element.takes_steps && !element.medium->stepper.is_adaptive;
    const char* cause =
        element.takes_steps && !is_fixed ? "the step became too short to go on" : "the field stopped being finite";
    if (is_fixed)
        stop_for_step(element, fmt::format("{}: {}", element.label_at(element.z(stepper.z)), cause), 0.1, HUGE_VAL);
    if (precision_ == Precision::float32 && !is_fixed) stop_for_precision(element, stepper.z, cause, HUGE_VAL);
    throw RunError(fmt::format("{}: {}. {} the gain and the power", element.label_at(element.z(stepper.z)), cause,
                               is_fixed ? "Shorten `stepper.step`, or check" : "The field diverges there: check"));
}

}  // namespace orrery::pulse
