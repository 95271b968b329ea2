#include "models/pulse/stretch.hpp"

namespace orrery::pulse {

Stretch stretch_from(const Optic& optic, double from, double to) {
    const auto& crystal = optic.passage->crystal;
    if (!crystal || !crystal->poling_period) return {from, to, 1};
    // A wall that is this close to a row, in domains, is taken to be there.
    constexpr double slack = 1e-6;
    const double width = *crystal->poling_period / 2 / optic.length, domain = std::floor(from / width + slack),
                 wall = (domain + 1) * width;
    return {from, wall < to - slack * width ? wall : to, std::fmod(domain, 2) == 0 ? 1.0 : -1.0};
}

Rule rule_for(const Medium& medium, const Stretch& stretch, Precision precision) {
    const Optic& optic = *medium.optic;
    const Stepper& stepper = optic.passage->stepper;
    const double least = precision == Precision::float32 ? least_single_tolerance : 0;
    Rule rule{.target = stretch.to,
              .longest = std::min(stepper.step / optic.length,
                                  medium.carrier ? std::min(medium.carrier->longest_step, 1.0) : 1),
              .tolerance = std::max(stepper.tolerance, least),
              .sign = stretch.sign};
    if (stepper.is_adaptive) return rule;
    // Without walls all steps of an element are the same to the last bit, and so share their propagator.
    const bool has_walls = optic.passage->crystal && optic.passage->crystal->poling_period;
    const double parts = has_walls ? 1 / (stretch.to - stretch.from) : as_real(optic.rows);
    rule.steps = parts * std::max(std::ceil(optic.length / parts / stepper.step - 1e-9), 1.0);
    rule.origin = has_walls ? stretch.from : 0;
    return rule;
}

}  // namespace orrery::pulse
