#include "models/gross_pitaevskii/examine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/base/text.hpp"
#include "compute/grid/tabulate.hpp"

namespace orrery::gp {
namespace {

bool depends_on_state(const Vector& term) {
    return std::ranges::any_of(term, [](const Complex& entry) { return (entry.dependence() & on_state) != 0; });
}

/// Walks through the stages on the host. It follows ψ as a formula for as long as no step or noise has touched it, and
/// then tries terms on a state without zeros or symmetries.
class Examiner {
public:
    Examiner(const Setup& setup, Precision precision) : setup_(setup), box_(setup.box), precision_(precision), time_(setup.stages[0].start_time) {}

    Remarks run() {
        require_finite(setup_.initial.value, setup_.initial.place);
        set_state(setup_.initial.value, setup_.initial.place);
        if (setup_.initial_states) known_.reset();
        if (!setup_.norm.empty()) normalise(setup_.norm, state_place_);
        add_noise(setup_.initial_noise);
        for (const Stage& stage : setup_.stages) examine(stage);

        if (setup_.trajectories > 1 && !noisy_ && !setup_.initial_states) {
            remarks_.warnings.push_back(fmt::format(
                "trajectories = {}, but nothing makes them differ. Add `initial_noise` or `noise`, or use one trajectory.", setup_.trajectories));
        }
        if (setup_.wigner && !noisy_) {
            remarks_.warnings.emplace_back(
                "wigner = true without noise: half a quantum that was never added is removed. Add initial_noise = \"sqrt(1/2)\".");
        }
        return remarks_;
    }

private:
    void examine(const Stage& stage) {
        time_ = stage.start_time;
        if (!stage.apply.value.empty()) {
            require_finite(stage.apply.value, stage.apply.place);
            if (known_ || !depends_on_state(stage.apply.value)) set_state(now(stage.apply.value), stage.apply.place);
        }
        add_noise(stage.add_noise);
        if (stage.kind != Kind::real) normalise(stage.norm, state_place_);
        for (const auto* term : {&stage.dispersion, &stage.potential, &stage.nonlinearity, &stage.noise}) {
            require_finite(term->value.entries(), term->place);
        }
        require_finite(stage.pump.value, stage.pump.place);
        require_finite({stage.rotation.value}, stage.rotation.place);

        const bool stays_zero = known_ && std::ranges::all_of(*known_, &Complex::is_zero) &&
                                std::ranges::all_of(stage.pump.value, &Complex::is_zero) && stage.noise.value.is_zero();
        if (!stays_zero) known_.reset();
        noisy_ = noisy_ || !stage.noise.value.is_zero();
        if (stage.kind == Kind::real) {
            warn_of_large_step(stage);
            return;
        }
        for (const auto* term : {&stage.dispersion, &stage.potential, &stage.nonlinearity}) require_hermitian(*term, stage);
        if (!stage.passed_over.empty()) {
            remarks_.notes.push_back(fmt::format("stage {} is {} and passes over {}", stage.index, kind_name(stage), joined(stage.passed_over)));
        }
    }

    static const char* kind_name(const Stage& stage) { return stage.kind == Kind::ground ? "ground" : "imaginary"; }

    void set_state(const Vector& state, const Place& place) {
        known_ = now(state);
        state_place_ = place;
    }

    void add_noise(const Term<Matrix>& amplitude) {
        if (amplitude.value.is_zero()) return;
        require_finite(amplitude.value.entries(), amplitude.place);
        noisy_ = true;
        if (!known_ || !std::ranges::all_of(now(amplitude.value.entries()), &Complex::is_zero)) known_.reset();
    }

    [[nodiscard]] Vector generic_state() const {
        Real phase;
        for (std::size_t axis = 0; axis < box_.axes(); ++axis) phase = phase + (0.7 + 0.4 * static_cast<double>(axis)) * position_index(axis);
        Vector state;
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const auto number = static_cast<double>(c + 1);
            state.push_back(Complex(0.3 / std::sqrt(number)) * (1.0 + Complex(0.5) * cis(number * phase + 1)) * cis(number));
        }
        return state;
    }

    /// The term at this time and state, as a function of the point alone.
    [[nodiscard]] Vector now(const Vector& term) const {
        const Vector timed = at_instant(term, {time_});
        return depends_on_state(timed) ? at_state(timed, known_ ? *known_ : generic_state()) : timed;
    }

    [[nodiscard]] std::string describe(const std::array<std::size_t, 3>& point, const std::vector<Real>& parts) const {
        const bool over_k = std::ranges::any_of(in_order(parts), [](const Real& node) { return node->op == Op::mode; });
        std::vector<std::string> coordinates;
        for (std::size_t axis = 0; axis < box_.axes(); ++axis) {
            const auto index = static_cast<double>(point[axis]), n = box_.extent(axis);
            const double value = over_k ? box_.k_spacing(axis) * (2 * index < n ? index : index - n) : box_.position_at(axis, index);
            coordinates.push_back(fmt::format("{}{} = {:.6g}", over_k ? "k" : "", axis_name(axis), value));
        }
        return joined(coordinates);
    }

    void require_finite(const Vector& term, const Place& place) const {
        auto parts = parts_of(now(term));
        std::erase_if(parts, [](const Real& part) { return part.is(0); });
        if (parts.empty()) return;
        for (const Survey& found : survey(parts, box_.points)) {
            if (found.not_finite_at) {
                throw InputError(fmt::format("the formula is not finite at {}, t = {:.6g}", describe(*found.not_finite_at, parts), time_),
                                 "Soften the singularity, as in 1/sqrt(x^2 + 0.01), or move the grid off it with `origin`.", place);
            }
            const double largest = std::max(found.most, -found.least);
            if (precision_ == Precision::float32 && largest > std::numeric_limits<float>::max()) {
                throw InputError(fmt::format("the formula reaches {:.3g}, which is not finite in float32", largest),
                                 "Choose units that keep it smaller, or use float64.", place);
            }
        }
    }

    void normalise(const std::vector<double>& norm, const Place& place) {
        if (!known_) return;
        const auto densities = norm.size() > 1 ? dots(*known_, *known_) : std::vector{abs2(*known_)};
        const auto found = survey(densities, box_.points);
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const std::size_t group = std::min(c, found.size() - 1);
            const double present = found[group].sum * box_.volume_element();
            if (present == 0) {
                throw InputError(fmt::format("{} is zero everywhere, so it cannot be normalised",
                                             norm.size() > 1 ? fmt::format("component {} of the state", c + 1) : "the state"),
                                 "Give a state that is not zero, such as \"exp(-x^2)\".", place);
            }
            if (!norm.empty()) (*known_)[c] = Complex(std::sqrt(norm[group] / present)) * (*known_)[c];
        }
    }

    void require_hermitian(const Term<Matrix>& term, const Stage& stage) const {
        const std::size_t size = setup_.components;
        const Vector entries = now(term.value.entries());
        Real largest, asymmetry;
        for (std::size_t k = 0; k < entries.size(); ++k) {
            const Complex difference = entries[k] - conj(entries[k % size * size + k / size]);
            largest = max(largest, abs(entries[k]));
            if (!difference.is_zero()) asymmetry = max(asymmetry, abs(difference));
        }
        if (asymmetry.is(0)) return;
        const auto found = survey(std::array{largest, asymmetry}, box_.points);
        if (found[1].most <= 1e-6 * found[0].most) return;
        const std::string key = split(term.place.key, '.').back();
        throw InputError(fmt::format("this is not Hermitian (by {:.3g} of its largest entry), as the {} stage {} needs",
                                     found[1].most / found[0].most, kind_name(stage), stage.index),
                         fmt::format("Override `{}` in that stage with a form that has no loss or gain.", key), term.place);
    }

    void warn_of_large_step(const Stage& stage) {
        if (stage.nonlinearity.value.is_zero() || warned_of_step_) return;
        std::vector<Real> diagonal;
        for (std::size_t c = 0; c < setup_.components; ++c) diagonal.push_back(stage.dispersion.value(c, c).re);
        double spread = 0;
        for (const Survey& found : survey(diagonal, box_.points)) spread = std::max(spread, found.most - found.least);
        if (stage.step * spread <= std::numbers::pi) return;
        warned_of_step_ = true;
        remarks_.warnings.push_back(fmt::format(
            "step too large in stage {}: h × the range of D is {:.3g}, above π, where splitting has resonant instabilities. Use dt < {:.3g}.",
            stage.index, stage.step * spread, 0.995 * std::numbers::pi / spread));
    }

    const Setup& setup_;
    const Box& box_;
    Precision precision_;
    double time_;
    std::optional<Vector> known_;
    Place state_place_;
    bool noisy_ = false, warned_of_step_ = false;
    Remarks remarks_;
};

}  // namespace

Remarks examine(const Setup& setup, Precision precision) {
    if (setup.box.point_count() >= std::size_t{1} << 32U) {
        throw InputError("the grid has 2^32 points or more", "Use fewer points.", setup.points_place);
    }
    return Examiner(setup, precision).run();
}

}  // namespace orrery::gp
