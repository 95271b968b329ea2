#include "models/gross_pitaevskii/checks/examine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "compute/base/text.hpp"
#include "compute/grid/tabulate.hpp"
#include "models/gross_pitaevskii/checks/interval_arithmetic.hpp"

namespace orrery::gp {
namespace {

bool depends_on_state(const Vector& term) {
    return (dependence_of(term) & on_state) != 0;
}

/// The largest entry of an operator, and the largest by which it differs from its adjoint.
std::array<Real, 2> size_and_asymmetry(const Vector& entries, std::size_t size) {
    Real largest, asymmetry;
    for (std::size_t k = 0; k < entries.size(); ++k) {
        const Complex difference = entries[k] - conj(entries[k % size * size + k / size]);
        largest = max(largest, abs(entries[k]));
        if (!difference.is_zero()) asymmetry = max(asymmetry, abs(difference));
    }
    return {largest, asymmetry};
}

/// Whether interval arithmetic, from the ranges of the parts that depend on one axis, proves the graphs finite in
/// either precision. That saves a visit to every point.
bool is_surely_finite(std::span<const Real> parts, const Box& box) {
    if (box.axes() == 1) return false;
    const AxisFactors factored(parts);
    std::vector<Range> ranges;
    for (const Real& factor : factored.factors) {
        const Survey found = survey({&factor, 1}, box.points)[0];
        if (found.not_finite_at) return false;
        ranges.push_back({found.least, found.most});
    }
    // Intervals leave out where a function is undefined. So each such argument gets a graph that is infinite there.
    std::vector<Real> graphs = factored.outputs;
    for (const Real& node : in_order(factored.outputs)) {
        if (node->op == Op::sqrt || node->op == Op::log || node->op == Op::power)
            graphs.push_back(1 / less_equal(0, node->arguments[0]));
    }
    IntervalEvaluator intervals(graphs);
    return std::ranges::all_of(intervals.over(ranges),
                               [](const Range& range) { return range.least > -1e37 && range.most < 1e37; });
}

const char* kind_name(const Stage& stage) {
    return stage.kind == Kind::ground ? "ground" : "imaginary";
}

void refuse_if_asymmetric(double largest, double asymmetry, const Place& place, const Stage& stage) {
    if (asymmetry <= 1e-6 * largest) return;
    throw InputError(
        fmt::format("this is not Hermitian (by {:.3g} of its largest entry), as the {} stage {} needs",
                    asymmetry / largest, kind_name(stage), stage.index),
        fmt::format("Override `{}` in that stage with a form that has no loss or gain.", split(place.key, '.').back()),
        place);
}

/// Checks the stages in order, on the host. It tracks ψ as a formula until a step or noise changes it. After that it
/// rejects a term only if the term is invalid for several very different states.
class Examiner {
public:
    Examiner(const Setup& setup, Precision precision)
        : setup_(setup), box_(setup.box), precision_(precision), time_(setup.stages[0].start_time) {}

    Remarks run() {
        require_finite(setup_.initial.value, setup_.initial.place);
        set_state(setup_.initial.value, setup_.initial.place);
        if (setup_.initial_states) examine_each_start();
        if (!setup_.norm.empty()) normalise(setup_.norm);
        add_noise(setup_.initial_noise);
        examine_measurements();
        for (const Stage& stage : setup_.stages) examine(stage);

        if (setup_.trajectories > 1 && !noisy_ && !setup_.initial_states && !setup_.initial_on_device) {
            remarks_.warnings.push_back(
                fmt::format("trajectories = {}, but nothing makes them differ. Add `initial_noise` or `noise`, or use "
                            "one trajectory.",
                            setup_.trajectories));
        }
        // Data may hold the noise already.
        if (setup_.wigner && !noisy_ && !setup_.initial_is_data) {
            throw InputError("there is no noise, so half a quantum that was never added would be removed",
                             "Add initial_noise = \"sqrt(1/2)\", or set wigner = false.", setup_.wigner_place,
                             {text_edit("setup.initial_noise", "sqrt(1/2)")});
        }
        return remarks_;
    }

private:
    void examine_each_start() {
        const bool normalised = !setup_.norm.empty();
        for (std::size_t m = setup_.trajectories; normalised && m-- > 0;) {
            for (std::size_t c = 0; c < setup_.components; ++c) {
                state_[c] =
                    box_.map_from(*setup_.initial_states, (m * setup_.components + c) * box_.point_count()).value;
            }
            normalise(setup_.norm);
        }
        exact_ = false;
    }

    void examine_measurements() {
        for (const Observable& observable : setup_.observables) {
            const bool was_exact = std::exchange(exact_, exact_ && !observable.over_k);
            require_finite({observable.integrand.value}, observable.place);
            exact_ = was_exact;
        }
        const auto at_centres =
            substitute(std::array{setup_.vortex_region.value}, [&](const Real& node) -> std::optional<Real> {
                if (node->op != Op::uniform || node->slot < 2) return std::nullopt;
                const auto axis = static_cast<std::size_t>(node->slot - 2);
                return box_.position(axis) + box_.spacing(axis) / 2;
            });
        require_finite({at_centres[0]}, setup_.vortex_region.place);
    }

    void examine(const Stage& stage) {
        time_ = stage.start_time;
        if (!stage.apply.value.empty()) {
            require_finite(stage.apply.value, stage.apply.place);
            const bool exact = exact_ || !depends_on_state(stage.apply.value);
            set_state(stage.apply.value, stage.apply.place);
            exact_ = exact;
            for (std::size_t c = 0; c < setup_.components; ++c) surely_zero_[c] = stage.apply.value[c].is_zero();
        }
        add_noise(stage.add_noise);
        if (stage.kind != Kind::real) normalise(stage.norm);
        for (const auto* term : {&stage.dispersion, &stage.potential, &stage.nonlinearity, &stage.noise}) {
            require_finite(term->value.entries(), term->place);
        }
        require_finite(stage.pump.value, stage.pump.place);
        require_finite({stage.rotation.value}, stage.rotation.place);

        if (exact_) {
            const bool is_empty = all_zero(state_);
            const Vector pumped = Complex(stage.duration) * at_instant(stage.pump.value, stage.at(stage.duration / 2));
            require_square_in_range(is_empty ? pumped : state_, is_empty ? stage.pump.place : state_place_);
        }
        if (stage.kind != Kind::ground) examine_stepping(stage);
        if (stage.kind != Kind::real) {
            for (const auto* term : {&stage.dispersion, &stage.potential, &stage.nonlinearity})
                require_hermitian(*term, stage);
        }
        if (!stage.ignored_keys.empty()) {
            remarks_.notes.push_back(fmt::format("stage {} is {} and ignores {}", stage.index, kind_name(stage),
                                                 joined(stage.ignored_keys)));
        }
        noisy_ = noisy_ || !stage.noise.value.is_zero();
        exact_ = exact_ && all_zero(state_) && all_zero(stage.pump.value) && stage.noise.value.is_zero();
        surely_zero_ = {};
    }

    static bool all_zero(const Vector& values) { return std::ranges::all_of(values, &Complex::is_zero); }

    void set_state(const Vector& state, const Place& place) {
        state_ = now(state, state_);
        state_place_ = place;
    }

    void add_noise(const Term<Matrix>& amplitude) {
        if (amplitude.value.is_zero()) return;
        require_finite(amplitude.value.entries(), amplitude.place);
        noisy_ = true;
        exact_ = exact_ && all_zero(now(amplitude.value.entries(), state_));
        surely_zero_ = {};
    }

    /// The term at this time and state, as a function of the point alone.
    [[nodiscard]] Vector now(const Vector& term, const Vector& state) const {
        const Vector timed = at_instant(term, {time_});
        return depends_on_state(timed) ? at_state(timed, state) : timed;
    }

    /// Calls `check` with the term at the current ψ. If ψ is unknown, an error counts only if every guess at ψ gives
    /// one.
    void check_term(const Vector& term, std::initializer_list<double> other_moduli,
                    const std::function<void(const Vector&)>& check) const {
        for (const double modulus :
             exact_ || !depends_on_state(term) ? std::initializer_list<double>() : other_moduli) {
            try {
                check(now(term, generic_state(setup_, modulus)));
                return;
            } catch (const InputError&) {
                continue;
            }
        }
        check(now(term, exact_ || !all_zero(state_) ? state_ : generic_state(setup_, 1)));
    }

    [[nodiscard]] std::string describe(const std::array<std::size_t, 3>& point, const std::vector<Real>& parts) const {
        const bool over_k = std::ranges::any_of(in_order(parts), [](const Real& node) { return node->op == Op::mode; });
        std::vector<std::string> coordinates;
        for (std::size_t axis = 0; axis < box_.axes(); ++axis) {
            const auto index = static_cast<double>(point[axis]), n = box_.extent(axis);
            const double value =
                over_k ? box_.k_spacing(axis) * (2 * index < n ? index : index - n) : box_.position_at(axis, index);
            coordinates.push_back(fmt::format("{}{} = {:.6g}", over_k ? "k" : "", axis_name(axis), value));
        }
        return joined(coordinates);
    }

    void require_finite(const Vector& term, const Place& place) const {
        check_term(term, {1e-3, 1, 1e3}, [&](const Vector& values) { refuse_unless_finite(parts_of(values), place); });
    }

    void refuse_unless_finite(std::vector<Real> parts, const Place& place) const {
        std::erase_if(parts, [](const Real& part) { return part.is(0); });
        if (parts.empty() || is_surely_finite(parts, box_)) return;
        for (const Survey& found : survey(parts, box_.points)) {
            if (found.not_finite_at) {
                throw InputError(
                    fmt::format("the formula is not finite at {}, t = {:.6g}", describe(*found.not_finite_at, parts),
                                time_),
                    "Soften the singularity, as in 1/sqrt(x^2 + 0.01), or move the grid off it with `origin`.", place);
            }
            const double largest = std::max(found.most, -found.least);
            if (precision_ == Precision::float32 && largest > std::numeric_limits<float>::max()) {
                throw InputError(fmt::format("the formula reaches {:.3g}, which is not finite in float32", largest),
                                 "Choose units that keep it smaller, or use float64.", place);
            }
        }
    }

    void normalise(const std::vector<double>& norm) {
        const bool each = norm.size() > 1;
        const auto found = survey(each ? dots(state_, state_) : std::vector{abs2(state_)}, box_.points);
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const std::size_t group = each ? c : 0;
            const double present = found[group].sum * box_.volume_element();
            if (present == 0 && (exact_ || (each && surely_zero_[c]))) {
                throw InputError(fmt::format("{} is zero everywhere, so it cannot be normalised",
                                             each ? fmt::format("component {} of the state", c + 1) : "the state"),
                                 "Give a state that is not zero, such as \"exp(-x^2)\".", state_place_);
            }
            if (!norm.empty() && present > 0) state_[c] = Complex(std::sqrt(norm[group] / present)) * state_[c];
        }
    }

    void require_hermitian(const Term<Matrix>& term, const Stage& stage) const {
        // The last state that was known is the best guess here; `require_hermitian_now` sees the true one.
        check_term(term.value.entries(), {}, [&](const Vector& entries) {
            const auto measures = size_and_asymmetry(entries, setup_.components);
            if (measures[1].is(0)) return;
            const auto found = survey(measures, box_.points);
            refuse_if_asymmetric(found[0].most, found[1].most, term.place, stage);
        });
    }

    void examine_stepping(const Stage& stage) {
        if (!stage.controls_step) {
            const double step = stage.step(stage.min_steps_per_row);
            remarks_.violations.push_back(
                {.check = Check::step,
                 .key = stage.dt_key,
                 .cause = fmt::format("steps of {:.3g} are taken as given, with no error control", step),
                 .size = step});
        } else if (precision_ == Precision::float32 && stage.written_tolerance < 1e-5) {
            remarks_.violations.push_back(
                {Check::precision, stage.tolerance_key,
                 fmt::format("rounding in float32 is larger than a tolerance of {:.3g}", stage.written_tolerance),
                 "Use float64, or a tolerance of at least 1e-5.", use_float64()});
        }
    }

    /// Densities are squares, which float32 holds only for a narrow range of ψ.
    void require_square_in_range(const Vector& field, const Place& place) {
        if (precision_ != Precision::float32 || all_zero(field)) return;
        const double peak = std::sqrt(survey(std::array{abs2(field)}, box_.points)[0].most);
        if (peak == 0 || (peak > 1e-15 && peak < 1e17)) return;
        remarks_.violations.push_back({Check::precision, place.key,
                                       fmt::format("|ψ| reaches {:.2g}, and float32 cannot hold its density", peak),
                                       "Use float64, or units in which ψ is between 1e-15 and 1e17.", use_float64()});
    }

    const Setup& setup_;
    const Box& box_;
    Precision precision_;
    double time_;
    Vector state_;
    bool exact_ = true;  ///< Whether `state_` is still the true ψ.
    std::array<bool, 8> surely_zero_{};
    Place state_place_;
    bool noisy_ = false;
    Remarks remarks_;
};

}  // namespace

bool conserves_norm(const Setup& setup, const Stage& stage) {
    if (stage.is_noisy() || stage.is_pumped() || stage.damping > 0) return false;
    for (const auto* term : {&stage.dispersion, &stage.potential, &stage.nonlinearity}) {
        // Even the weakest loss matters, so the diagonal must be real symbolically.
        for (std::size_t c = 0; c < setup.components; ++c) {
            if (!term->value(c, c).is_real()) return false;
        }
        for (const double fraction : {0.0, 0.382, 0.618, 1.0}) {
            const Vector entries = at_state(at_instant(term->value.entries(), stage.at(fraction * stage.duration)),
                                            generic_state(setup, 1));
            const auto measures = size_and_asymmetry(entries, setup.components);
            if (measures[1].is(0)) continue;
            const auto found = survey(measures, setup.box.points);
            if (found[1].most > 1e-12 * found[0].most) return false;
        }
    }
    return true;
}

void require_hermitian_now(const Stage& stage, Ensemble& ensemble) {
    const Matrix& g = stage.nonlinearity.value;
    const auto measures = size_and_asymmetry(g.entries(), g.size());
    if ((measures[1]->dependence & on_state) == 0) return;
    const Pointwise f = ensemble.grid().compile(measures);
    ensemble.inspect([&](const Batch& batch) {
        const auto found = ensemble.grid().reduce(f, 0, {ensemble.psi()}, {Instant{stage.start_time}.uniforms()});
        for (std::size_t m = 0; m < batch.count; ++m)
            refuse_if_asymmetric(found[2 * m], found[2 * m + 1], stage.nonlinearity.place, stage);
    });
}

Remarks examine(const Setup& setup, Precision precision) {
    if (setup.box.point_count() >= std::size_t{1} << 32U) {
        throw InputError("the grid has 2^32 points or more", "Use fewer points.", setup.points_place);
    }
    return Examiner(setup, precision).run();
}

}  // namespace orrery::gp
