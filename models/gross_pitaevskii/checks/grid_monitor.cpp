#include "models/gross_pitaevskii/checks/grid_monitor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <utility>

#include "compute/grid/tabulate.hpp"
#include "models/model.hpp"

namespace orrery::gp {
namespace {

/// Limits on the fraction of the norm in an outer band. A planned grid is refined well before a given one is refused.
constexpr double outer_limit = 5e-5, outer_limit_with_walls = 1e-3, planned_outer_limit = 1e-6;

/// The limit on the density at an edge, relative to the mean over the box.
constexpr double face_limit = 2e-3;

/// The mean of this many random densities exceeds this multiple of its expectation with a probability below 1e-9.
double chance_factor(double samples) {
    return 2 + 20 / samples;
}

/// Signal and noise add in amplitude, not in density.
double with_floor(double limit, double floor) {
    return std::pow(std::sqrt(limit) + std::sqrt(floor), 2);
}

std::string when(const Stage& stage, const FieldStats& stats) {
    if (stage.kind == Kind::real) return fmt::format("at t = {:.6g}", stage.at(stats.elapsed).t);
    return fmt::format("at the end of stage {}", stage.index);
}

std::string whose(const Setup& setup, std::size_t c) {
    return setup.components == 1 ? "" : fmt::format(" of component {}", c + 1);
}

double at_rest(const Complex& dispersion) {
    const auto to_zero = [](const Real& node) { return node->op == Op::mode ? std::optional(Real()) : std::nullopt; };
    return substitute({&dispersion.re, 1}, to_zero)[0].constant().value_or(0);
}

/// If nothing couples the modes, as in a free wave packet or a plane wave, each evolves exactly at any wave number.
bool mixes_modes(const Stage& stage, const FieldStats& stats) {
    const Dependence local = stage.potential.value.dependence() | stage.nonlinearity.value.dependence();
    if (stage.kind != Kind::real || stage.rotates() || (local & on_space) != 0) return true;
    return (local & on_state) != 0 &&
           std::ranges::any_of(stats.components, [&](const FieldStats::Component& component) {
               const auto& [first, second] = component.local;
               return (local & on_uniforms) != 0 || std::norm(first) < (1 - 1e-5) * second * component.norm;
           });
}

std::size_t doubling(double factor, double most) {
    return std::bit_ceil(static_cast<std::size_t>(std::ceil(std::clamp(factor, 2.0, most))));
}

void propose_longer_box(const Setup& setup, const Box::Factors& factors, Violation& violation) {
    if (!setup.can_regrid) {
        violation.advice = "Use a longer box, with data on that grid, or an absorbing potential.";
        return;
    }
    const Box box = setup.box.longer(factors);
    violation.fix = edits_for(setup, box);
    if (setup.is_planned) std::erase_if(violation.fix, [](const Edit& edit) { return edit.key == "setup.points"; });
    violation.advice =
        fmt::format("Use lengths = [{:.6g}]{}, or an absorbing potential.", fmt::join(box.lengths, ", "),
                    setup.is_planned ? "" : fmt::format(" with points = [{}]", fmt::join(box.points, ", ")));
}

}  // namespace

std::vector<double> Revision::numbers() const {
    std::vector<double> all(points.begin(), points.end());
    all.push_back(static_cast<double>(collapses));
    return all;
}

Revision Revision::from(const std::vector<double>& numbers) {
    Revision revision{{numbers.begin(), numbers.end()}};
    if (revision.points.empty()) return revision;
    revision.collapses = revision.points.back();
    revision.points.pop_back();
    return revision;
}

void GridMonitor::replace_state(const StateAnalysis& analysis, bool discards_state) {
    if (discards_state) history = {};
    history.has_new_tail = history.has_new_tail || analysis.has_tail;
    for (std::size_t axis = 0; axis < 3; ++axis)
        history.is_truncated[axis] = history.is_truncated[axis] || analysis.is_truncated[axis];
}

void GridMonitor::add_noise(double norm) {
    history.outer_floor += norm;
    history.face_floor += norm;
}

void GridMonitor::examine_apply(const Stage& stage, const Array& psi) {
    const bool discards_state = (dependence_of(stage.apply.value) & on_state) == 0;
    double norm = 0;
    for (std::size_t j = 0; j < psi.size() && history.outer_floor > 0; ++j) norm += std::norm(psi[j]);
    Box::Factors factors{1, 1, 1};
    const StateAnalysis analysis =
        analyse_apply(setup_, stage, psi, discards_state || norm == 0 ? 0 : history.outer_floor / norm, factors);
    const auto finer = planned_finer(setup_.box, factors);
    if (finer && *finer != setup_.box.points) throw StartAgain{Revision{*finer}.numbers()};
    for (const Violation& violation : analysis.violations) sink_.stop_unless_accepted(violation);
    replace_state(analysis, discards_state);
}

void GridMonitor::prepare_stage(const Stage& stage) {
    const Box& box = setup_.box;
    Real is_outer;
    for (std::size_t axis = 0; axis < box.axes(); ++axis) is_outer = max(is_outer, OuterBand(box, axis).holds);
    const auto growth = [&](const Complex& entry) {
        return stage.kind == Kind::real ? entry.im - stage.damping * entry.re : -entry.re;
    };
    const auto largest = [&](const Real& value) {
        return value.constant() ? *value.constant() : survey({&value, 1}, box.points)[0].most;
    };
    outer_growth_ = kinetic_growth_ = potential_growth_ = -HUGE_VAL;
    absorbs_ = false;
    crossing_rate_ = 0;
    for (std::size_t c = 0; c < setup_.components; ++c) {
        const Real kinetic = growth(stage.dispersion.value(c, c)), potential = growth(stage.potential.value(c, c));
        kinetic_growth_ = std::max(kinetic_growth_, largest(kinetic));
        outer_growth_ =
            std::max(outer_growth_, largest(kinetic.constant() ? kinetic : select(is_outer, kinetic, -HUGE_VAL)));
        const bool is_known = stage.kind == Kind::real && (potential->dependence & on_uniforms) == 0;
        potential_growth_ = std::max(potential_growth_, is_known ? std::min(largest(potential), 0.0) : 0);
        // The largest group velocity, assuming a parabolic dispersion along the axis with the most points.
        const Real height = history.tail > 0 || history.has_new_tail
                                ? abs(stage.dispersion.value(c, c).re - at_rest(stage.dispersion.value(c, c)))
                                : 0;
        crossing_rate_ = std::max(
            crossing_rate_, 2 * largest(height) / std::numbers::pi / static_cast<double>(std::ranges::max(box.points)));
        absorbs_ = absorbs_ || (stage.potential.value(c, c).im->dependence & on_space) != 0;
    }
}

void GridMonitor::enter(const Stage& stage, const FieldStats& stats, std::size_t trajectories) {
    if (stage.is_continued()) {
        history.elapsed = stats.elapsed;
        return;
    }
    const bool is_guess = stage.kind == Kind::imaginary;
    if (stage.kind != Kind::real) history = {};
    history.has_walls = history.has_walls || analysis_.stages[stage.index].has_walls;
    history.elapsed = stats.elapsed;
    history.is_bound_to_collapse = false;
    for (std::size_t c = 0; c < setup_.components; ++c) history.largest_norm[c] = stats.components[c].norm;
    if (std::exchange(history.has_new_tail, false) || is_guess) {
        for (std::size_t axis = 0; axis < setup_.box.axes(); ++axis) {
            double white = 0;
            for (const FieldStats::Component& component : stats.components)
                white += component.outer[axis] / OuterBand(setup_.box, axis).fraction;
            history.outer_floor = std::max(history.outer_floor, white);
            double& at_faces =
                is_guess || (setup_.initial_is_data && stage.index == 0) ? history.face_floor : history.tail;
            at_faces = std::max(at_faces, white);
        }
    }
    if (!is_guess) classify_faces(stage, stats, trajectories, true);
    history.is_truncated = {};
}

void GridMonitor::evolve_noise_floors(const Stage& stage, const FieldStats& stats) {
    const double time = stats.elapsed - std::exchange(history.elapsed, stats.elapsed);
    const FieldStats::Component all = stats.whole();
    if (stage.kind != Kind::real) {  // An initial guess's tail decays at least at half the outer band's rate.
        history.face_floor = history.outer_floor *= std::exp((outer_growth_ - kinetic_growth_) * time);
        return;
    }
    history.crossings += crossing_rate_ * time;
    double growth = potential_growth_;
    for (const FieldStats::Component& group : stats.groups(stage))
        growth = std::max(growth, growth_under(group.local, group.norm, stage));
    const double local = std::max(growth, std::exchange(history.local_growth, growth));
    for (const auto& [floor, kinetic] :
         {std::pair{&history.outer_floor, outer_growth_}, {&history.face_floor, kinetic_growth_}}) {
        const double exponent = std::min(2 * (kinetic + local) * time, 100.0);
        const double added = stats.noise * time * (exponent == 0 ? 1 : std::expm1(exponent) / exponent);
        *floor = std::min(*floor * std::exp(exponent) + added, 2 * all.norm);
    }
}

double GridMonitor::reference_norm(const FieldStats& stats, std::size_t c) const {
    // What leaks through an absorbing layer is compared with the largest norm so far, not with what remains.
    return std::max(
        {stats.components[c].norm, (absorbs_ ? 1 : 1e-6) * history.largest_norm[c], 1e-4 * stats.whole().norm});
}

double GridMonitor::face_allowance(double norm, std::size_t axis, std::size_t trajectories) const {
    const auto samples = static_cast<double>(trajectories * setup_.box.point_count()) / setup_.box.extent(axis);
    const double tail = std::min(4 * history.tail * (1 + 8 * history.crossings), 0.15 * norm);
    return with_floor(face_limit * norm, chance_factor(samples) * history.face_floor + tail);
}

void GridMonitor::classify_faces(const Stage& stage, const FieldStats& stats, std::size_t trajectories, bool at_entry) {
    for (std::size_t c = 0; c < setup_.components; ++c) {
        const FieldStats::Component& component = stats.components[c];
        for (std::size_t axis = 0; axis < setup_.box.axes(); ++axis) {
            Face& face = history.faces[c][axis];
            if (face == Face::edge || (face == Face::periodic && !at_entry)) continue;
            // A field that has only just grown out of noise has random gaps, so the decision waits.
            const double empty_level = face_allowance(component.norm, axis, trajectories);
            face = Face::undecided;
            if (component.norm <= 1e-12 * stats.whole().norm ||
                empty_level >= (at_entry ? 0.3 : 2 * face_limit) * component.norm)
                continue;
            // A cloud that the box truncates is not zero at the face, but is not meant to be periodic either.
            const bool is_truncated = history.is_truncated[axis] || analysis_.stages[stage.index].is_truncated[axis];
            face = component.zone[axis] <= (is_truncated ? 0.5 * component.norm : empty_level) ? Face::edge
                                                                                               : Face::periodic;
        }
    }
}

/// Under a dilation the kinetic energy scales as 1/size², and the interaction as 1/size^(axes × exponent). At or above
/// the critical power 2, an attraction that outweighs the kinetic energy leads to collapse.
bool GridMonitor::collapses(const Stage& stage, const FieldStats& stats) const {
    double kinetic = 0;
    for (std::size_t c = 0; c < setup_.components; ++c)
        kinetic +=
            stats.components[c].kinetic.first.real() - at_rest(stage.dispersion.value(c, c)) * stats.components[c].norm;
    const double exponent = std::log(stats.dense_interaction / stats.interaction) / std::log(FieldStats::denser);
    const double power = static_cast<double>(setup_.box.axes()) * exponent;
    return power > 1.9 && -power * stats.interaction / (exponent + 1) / kinetic > 1.8;
}

std::optional<GridMonitor::Fault> GridMonitor::unresolved(const Stage& stage, const FieldStats& stats,
                                                          std::size_t trajectories) const {
    if (!history.has_mixed && !setup_.is_planned) return std::nullopt;
    const Box& box = setup_.box;
    const bool may_grow = setup_.is_planned && planned_finer(box, {2, 2, 2});
    const double limit = history.has_walls ? outer_limit_with_walls / (may_grow ? 30 : 1)
                                           : (may_grow ? planned_outer_limit : outer_limit);
    Box::Factors factors{1, 1, 1};
    std::string cause;
    double worst = 1, worst_fraction = 0;
    for (std::size_t axis = 0; axis < box.axes(); ++axis) {
        const double band = OuterBand(box, axis).fraction,
                     modes = band * static_cast<double>(box.point_count() * trajectories);
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const double norm = reference_norm(stats, c), outer = stats.components[c].outer[axis],
                         fraction = outer / norm;
            const double excess = outer / with_floor(limit * norm, chance_factor(modes) * band * history.outer_floor);
            if (!(excess > 1)) continue;
            // Enough for a spectrum that falls exponentially; more if it is still spreading.
            const double spreading = stats.elapsed > 0 && stage.kind == Kind::real && !may_grow ? 2 : 1;
            factors[axis] =
                std::max(factors[axis],
                         doubling(spreading * std::log(1e-7) / std::log(std::min(fraction, 0.5)), may_grow ? 4 : 8));
            if (excess < worst) continue;
            worst = excess;
            worst_fraction = fraction;
            cause =
                fmt::format("{}, {:.2g} of the norm{} lies near the largest k{}, which is {:.3g}", when(stage, stats),
                            fraction, whose(setup_, c), axis_name(axis), std::numbers::pi / box.spacing(axis));
        }
    }
    if (cause.empty()) return std::nullopt;
    Fault fault{too_few_points(setup_, cause, factors, worst_fraction), history.is_bound_to_collapse, std::nullopt,
                worst};
    // Three-body loss or a first guess that was too coarse may look like a collapse for a while.
    if (setup_.is_planned && (!fault.is_collapse || collapses_ < 2)) {
        auto finer = planned_finer(box, factors);
        for (std::size_t& factor : factors) factor = std::min<std::size_t>(factor, 2);
        if (!finer) finer = planned_finer(box, factors);
        if (finer) fault.revision = {*finer, fault.is_collapse ? collapses_ + 1 : 0};
    }
    if (fault.is_collapse) {
        fault.violation.key = stage.nonlinearity.place.key;
        fault.violation.cause = "the field collapses: " + cause;
        fault.violation.advice =
            "The attraction outweighs the kinetic energy at every size, so more points only delay this. Lower the norm "
            "or the attraction, or add what arrests it, such as saturation or three-body loss, and points to resolve "
            "that.";
        fault.violation.fix = {};
    }
    return fault;
}

std::optional<GridMonitor::Fault> GridMonitor::at_edge(const Stage& stage, const FieldStats& stats,
                                                       std::size_t trajectories) const {
    // At its speed so far, the field would cross this many boxes by the end of the run.
    const Stage& last = setup_.stages.back();
    const double start = setup_.stages[0].start_time, so_far = stage.at(stats.elapsed).t - start;
    const double crossings = so_far > 0 ? (last.at(last.duration).t - start) / so_far : 1;
    Box::Factors factors{1, 1, 1};
    Fault fault{{Check::edge, "setup.lengths"}};
    for (std::size_t axis = 0; axis < setup_.box.axes(); ++axis) {
        const bool is_aperiodic = analysis_.stages[stage.index].is_aperiodic[axis];
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const double norm = reference_norm(stats, c), face = stats.components[c].face[axis];
            const double excess = face / face_allowance(norm, axis, trajectories);
            if (!(excess > 1) || (!is_aperiodic && history.faces[c][axis] != Face::edge)) continue;
            factors[axis] = doubling(1.1 * crossings, setup_.box.axes() == 1 ? 32 : 4);
            if (excess < fault.excess) continue;
            fault.excess = excess;
            fault.violation.size = face / norm;
            fault.violation.cause = fmt::format(
                "{}, the field reaches the edge of the periodic box: the density{} on the {} face is {:.2g} of its "
                "mean{}",
                when(stage, stats), whose(setup_, c), axis_name(axis), face / norm,
                is_aperiodic ? ", and the equation is not periodic across it" : "");
        }
    }
    if (fault.violation.cause.empty()) return std::nullopt;
    propose_longer_box(setup_, factors, fault.violation);
    return fault;
}

std::vector<GridMonitor::Fault> GridMonitor::faults_in(const Stage& stage, const FieldStats& stats,
                                                       std::size_t trajectories) {
    evolve_noise_floors(stage, stats);
    history.has_mixed = history.has_mixed || mixes_modes(stage, stats);
    // Remembered, since by the next check the grid's finite resolution may have arrested the collapse.
    history.is_bound_to_collapse = history.is_bound_to_collapse || collapses(stage, stats);
    for (std::size_t c = 0; c < setup_.components; ++c)
        history.largest_norm[c] = std::max(history.largest_norm[c], stats.components[c].norm);
    classify_faces(stage, stats, trajectories, stage.kind != Kind::real);
    std::vector<Fault> faults;
    for (const auto& fault : {unresolved(stage, stats, trajectories), at_edge(stage, stats, trajectories)}) {
        if (fault) faults.push_back(*fault);
    }
    // Each fault can cause the other: aliasing rings at the faces, and a non-periodic face puts a kink in the field.
    if (faults.size() == 2 && !faults[0].is_collapse && faults[1].excess > faults[0].excess)
        std::swap(faults[0], faults[1]);
    return faults;
}

bool GridMonitor::is_fatal(const Fault& fault) const {
    return fault.revision || !setup_.accepted.contains(fault.violation.check);
}

void GridMonitor::raise(const Fault& fault) const {
    if (fault.revision) throw StartAgain{fault.revision->numbers()};
    sink_.stop_unless_accepted(fault.violation);
}

}  // namespace orrery::gp
