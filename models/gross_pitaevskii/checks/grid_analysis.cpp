#include "models/gross_pitaevskii/checks/grid_analysis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "models/gross_pitaevskii/checks/sampling.hpp"
#include "models/gross_pitaevskii/setup/earlier_result.hpp"

namespace orrery::gp {
namespace {

using Factors = Box::Factors;

void raise_to(std::size_t& factor, std::size_t wanted) {
    factor = factor == 0 || wanted == 0 ? 0 : std::max(factor, wanted);
}

/// Combines the Samplings of one key along all axes.
struct Aliasing {
    Factors factors{1, 1, 1};
    std::optional<std::size_t> axis;
    double missed = 0;

    void add(std::size_t along, const Sampling& sampling) {
        raise_to(factors[along], sampling.factor);
        if (!sampling.is_aliased || sampling.missed <= missed) return;
        axis = along;
        missed = sampling.missed;
    }
};

StateAnalysis analyse_state(const Setup& setup, const Term<Vector>& state, Kind first_use, double noise,
                            Factors* wanted) {
    const Box& box = setup.box;
    StateAnalysis analysis;
    Aliasing aliasing;
    for (std::size_t axis = 0; axis < box.axes(); ++axis) {
        const Sampling sampling = sampling_of_state(box, axis, state.value, wanted != nullptr, noise);
        aliasing.add(axis, sampling);
        analysis.has_tail = analysis.has_tail || sampling.has_jump;
        analysis.is_truncated[axis] =
            first_use == Kind::real && mismatch_across(box, axis, state.value).relative > 0.05;
        if (wanted != nullptr) raise_to((*wanted)[axis], sampling.factor);
    }
    // Imaginary time quickly damps slight aliasing.
    if (!aliasing.axis || (first_use == Kind::imaginary && aliasing.missed < 0.05)) return analysis;
    const std::string cause = fmt::format(
        "the grid aliases `{}`: {:.2g} of the norm lies beyond its largest k{}, which is {:.3g}", state.place.key,
        aliasing.missed, axis_name(*aliasing.axis), std::numbers::pi / box.spacing(*aliasing.axis));
    analysis.violations.push_back(too_few_points(setup, cause, aliasing.factors, aliasing.missed));
    return analysis;
}

/// A part of a term that depends on the point, and a bound on the factor in front of it.
struct Summand {
    Real value;
    double weight;
};

/// Summands are checked separately, so that a large trap does not mask a thin barrier.
std::vector<Summand> summands_of(const Vector& term) {
    std::vector<Summand> open, found;
    for (const Real& part : parts_of(term)) open.push_back({part, 1});
    std::set<std::uint64_t> seen;
    while (!open.empty()) {
        const auto [value, weight] = open.back();
        open.pop_back();
        if ((value->dependence & on_space) == 0 || !seen.insert(value->id).second) continue;
        const auto& arguments = value->arguments;
        const auto is_uniform = [&](std::size_t k) { return (arguments[k]->dependence & on_space) == 0; };
        const Op op = value->op;
        const bool is_complex_product = op == Op::product_re || op == Op::product_im;
        if (op == Op::add || op == Op::subtract || op == Op::negate || (op == Op::select && is_uniform(0))) {
            for (const Real& argument : arguments) open.push_back({argument, weight});
        } else if ((op == Op::multiply && is_uniform(0)) ||
                   ((op == Op::multiply || op == Op::divide) && is_uniform(1))) {
            const std::size_t factor = is_uniform(0) ? 0 : 1;
            const auto size = arguments[factor].constant();
            open.push_back({arguments[1 - factor],
                            size ? weight * std::pow(std::abs(*size), op == Op::divide ? -1 : 1) : HUGE_VAL});
        } else if (is_complex_product && ((is_uniform(0) && is_uniform(1)) || (is_uniform(2) && is_uniform(3)))) {
            for (const Real& argument : arguments) open.push_back({argument, HUGE_VAL});
        } else {
            found.push_back({value, weight});
        }
    }
    return found;
}

/// Data and discrete deltas such as (x == 0)/dV exist only at the grid points, and a polynomial has no fine features.
bool may_hide_features(const Real& value, std::size_t axis) {
    bool may_hide = false;
    for (const Real& node : in_order({&value, 1})) {
        if (node->op == Op::lookup || node->op == Op::equal) return false;
        const bool is_plain = node->arguments.empty() || node->op == Op::add || node->op == Op::subtract ||
                              node->op == Op::multiply || node->op == Op::negate || node->op == Op::abs2 ||
                              (node->op == Op::divide && (node->arguments[1]->dependence & on_space) == 0);
        may_hide = may_hide || (!is_plain && (node->dependence >> axis & 1U) != 0);
    }
    return may_hide;
}

class TermSampler {
public:
    TermSampler(const Setup& setup, GridAnalysis& analysis) : setup_(setup), box_(setup.box), analysis_(analysis) {
        for (const Stage& stage : setup.stages) duration_ += stage.kind == Kind::ground ? HUGE_VAL : stage.duration;
    }

    TermsAnalysis of(const Stage& stage) {
        TermsAnalysis terms;
        const bool in_potential =
            sample({stage.potential.value.entries(), stage.potential.place}, stage, 0.01 / duration_);
        terms.has_walls =
            sample({stage.nonlinearity.value.entries(), stage.nonlinearity.place}, stage, 0) || in_potential;
        terms.has_walls = sample(stage.pump, stage, 0) || terms.has_walls;
        for (std::size_t axis = 0; axis < box_.axes(); ++axis) {
            terms.is_aperiodic[axis] = (stage.rotates() && axis < 2) ||
                                       is_aperiodic_along(stage.potential.value.entries(), stage, axis) ||
                                       is_aperiodic_along(stage.nonlinearity.value.entries(), stage, axis);
            terms.is_truncated[axis] = is_aperiodic_along(stage.pump.value, stage, axis);
        }
        return terms;
    }

private:
    /// The term as a function of the point alone, at a few times if it depends on t.
    [[nodiscard]] std::vector<Vector> snapshots(const Vector& term, const Stage& stage) const {
        const Vector of_time = at_state(term, Vector(setup_.components, Complex(0.6, 0.3)));
        std::vector<Vector> all{at_instant(of_time, stage.at(0))};
        if (stage.kind != Kind::real || (dependence_of(of_time) & on_uniforms) == 0) return all;
        for (const double fraction : {0.382, 0.764})
            all.push_back(at_instant(of_time, stage.at(fraction * stage.duration)));
        return all;
    }

    [[nodiscard]] bool is_aperiodic_along(const Vector& term, const Stage& stage, std::size_t axis) const {
        return std::ranges::any_of(snapshots(term, stage), [&](const Vector& now) {
            const double step = mismatch_across(box_, axis, now).largest;
            return step > 0 && step > 1e-3 * range_of(box_, axis, now);
        });
    }

    /// Returns whether the term has jumps.
    bool sample(const Term<Vector>& term, const Stage& stage, double negligible) {
        Aliasing aliasing;
        bool has_jump = false;
        for (const auto& [value, weight] : summands_of(term.value)) {
            for (const Vector& now : snapshots({value}, stage)) {
                for (std::size_t axis = 0; axis < box_.axes(); ++axis) {
                    if (!may_hide_features(now[0].re, axis)) continue;
                    const auto [known, is_new] = known_.try_emplace({now[0].re->id, axis, negligible / weight});
                    if (is_new)
                        known->second = sampling_of_term(box_, axis, now[0].re, setup_.is_planned, negligible / weight);
                    aliasing.add(axis, known->second);
                    raise_to(analysis_.factors[axis], known->second.factor);
                    has_jump = has_jump || known->second.has_jump;
                }
            }
        }
        if (aliasing.axis) {
            const std::string cause = fmt::format(
                "`{}` has features too fine for the spacing of {:.3g} along {}: the points miss {:.0f} % of one",
                term.place.key, box_.spacing(*aliasing.axis), axis_name(*aliasing.axis), 100 * aliasing.missed);
            analysis_.violations.push_back(too_few_points(setup_, cause, aliasing.factors, aliasing.missed));
        }
        return has_jump;
    }

    const Setup& setup_;
    const Box& box_;
    GridAnalysis& analysis_;
    double duration_ = 0;
    std::map<std::tuple<std::uint64_t, std::size_t, double>, Sampling> known_;
};

}  // namespace

GridAnalysis::GridAnalysis(const Setup& setup) {
    const Stage& first = setup.stages[0];
    if (first.kind != Kind::ground && setup.initial_is_data) {
        for (std::size_t axis = 0; axis < setup.box.axes(); ++axis)
            initial.has_tail = initial.has_tail || has_flat_tail(setup.box, axis, setup.initial.value);
    } else if (first.kind != Kind::ground) {
        initial = analyse_state(setup, {at_instant(setup.initial.value, first.at(0)), setup.initial.place}, first.kind,
                                0, setup.is_planned ? &factors : nullptr);
    }
    violations = initial.violations;
    TermSampler sampler(setup, *this);
    for (const Stage& stage : setup.stages) stages.push_back(sampler.of(stage));
}

StateAnalysis analyse_apply(const Setup& setup, const Stage& stage, const Array& psi, double noise,
                            Box::Factors& factors) {
    Vector before;
    for (std::size_t c = 0; c < setup.components; ++c)
        before.push_back(setup.box.map_from(psi, c * setup.box.point_count()).value);
    const Vector after = at_state(at_instant(stage.apply.value, stage.at(0)), before);
    StateAnalysis analysis =
        analyse_state(setup, {after, stage.apply.place}, stage.kind, noise, setup.is_planned ? &factors : nullptr);
    // A smooth state that is only just resolved is left to the checks during the run.
    if (analysis.violations.empty() && !analysis.has_tail) factors = {1, 1, 1};
    return analysis;
}

std::optional<std::vector<std::size_t>> planned_finer(const Box& box, const Factors& factors) {
    const auto points = box.finer(factors).points;
    const bool is_allowed =
        std::ranges::min(points) > 0 && std::ranges::max(points) <= 1U << 17U && count_of(points) <= 1U << 24U;
    return is_allowed ? std::optional(points) : std::nullopt;
}

std::vector<std::size_t> plan_points(const Setting& keys, const Parameters& parameters) {
    const std::size_t axes = keys["lengths"].items.size();
    std::vector<std::size_t> points(axes, axes == 1 ? 64 : 32);
    if (const auto earlier = earlier_box(keys["initial"]); earlier && earlier->axes() == axes) {
        for (std::size_t axis = 0; axis < axes; ++axis) {
            const double cells = std::ceil(keys["lengths"].items[axis].number() / earlier->spacing(axis) - 1e-6);
            const auto count = static_cast<std::size_t>(std::clamp(cells, 2.0, 1e9));
            points[axis] = count == earlier->points[axis] ? count : std::bit_ceil(count);
        }
    }
    // Repeated, since the sampled lines of a coarse grid may miss a small feature that a finer grid finds.
    for (;;) {
        const Setup setup(keys, parameters, points);
        Factors factors = GridAnalysis(setup).factors;
        std::ranges::replace(factors, 0, 1);
        while (!planned_finer(setup.box, factors) && std::ranges::max(factors) > 1)
            *std::ranges::max_element(factors) /= 2;
        if (std::ranges::max(factors) == 1) return points;
        points = setup.box.finer(factors).points;
    }
}

Fix edits_for(const Setup& setup, const Box& box) {
    Fix edits{numbers_edit("setup.lengths", box.lengths), counts_edit("setup.points", box.points)};
    if (setup.has_origin) edits.push_back(numbers_edit("setup.origin", box.origin));
    return edits;
}

Violation too_few_points(const Setup& setup, const std::string& cause, const Factors& factors, double size) {
    Violation violation{Check::resolution, "setup.points", cause, "Use more points, or a shorter box.", {}, size};
    const auto points = setup.box.finer(factors).points;
    if (!setup.can_regrid) {
        violation.advice = "Use more points, with data on that grid.";
    } else if (std::ranges::min(points) > 0) {
        violation.advice = fmt::format("Use points = [{}].", fmt::join(points, ", "));
        violation.fix = {counts_edit("setup.points", points)};
    }
    return violation;
}

}  // namespace orrery::gp
