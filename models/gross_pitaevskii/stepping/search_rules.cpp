#include "models/gross_pitaevskii/stepping/search_rules.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace orrery::gp {
namespace {

Real sum_of(const std::vector<Real>& terms) {
    return std::accumulate(terms.begin(), terms.end(), Real());
}

Real inner(const std::vector<Real>& a, const std::vector<Real>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), Real());
}

// Conditions are 1 or 0, so their product is their conjunction.
Real unless(const Real& condition) {
    return 1 - condition;
}

Real any_of(const std::vector<Real>& conditions) {
    return less(0, sum_of(conditions));
}

/// Whether the quadrature of the interaction energy is exact: G is a polynomial of at most degree 6 in ψ.
bool has_exact_energy(const Matrix& g) {
    constexpr double unbounded = HUGE_VAL;
    std::map<std::uint64_t, double> degree_of;
    for (const Real& node : in_order(parts_of(g.entries()))) {
        std::array<double, 4> of{};
        for (std::size_t k = 0; k < node->arguments.size(); ++k) of[k] = degree_of[node->arguments[k]->id];
        double& degree = degree_of[node->id] = std::ranges::max(of);
        switch (node->op) {
        case Op::input: degree = 1; break;
        case Op::multiply: degree = of[0] + of[1]; break;
        case Op::abs2: degree *= 2; break;
        case Op::product_re:
        case Op::product_im: degree = std::max(of[0], of[1]) + std::max(of[2], of[3]); break;
        case Op::add:
        case Op::subtract:
        case Op::negate: break;
        default: degree = (node->op == Op::divide ? of[1] : degree) > 0 ? unbounded : degree;
        }
        if (degree > 6) return false;
    }
    return true;
}

}  // namespace

SearchRules::SearchRules(const Stage& stage, const Descent& descent, Normaliser& normaliser, double epsilon)
    : stage_(stage),
      descent_(descent),
      normaliser_(normaliser),
      epsilon_(epsilon),
      norm_(normaliser.pooled(descent.state.variables("norm"))),
      size_(sqrt(sum_of(descent.state.variables("norm")))),
      energy_(sum_of(descent.state.variables("energy"))),
      taken_(normaliser.variables.add(norm_.size())) {
    for (const Real& part : descent.state.variables("energy"))
        energy_rounding_ = energy_rounding_ + 100 * epsilon * abs(part);
    for (const Real& square : descent.state.variables("squares")) scale_ = scale_ + sqrt(square);
    for (Real* variable : {&phase, &residual, &has_failed, &tests_left, &steps_left, &resumes, &halvings, &wall_,
                           &old_rs_, &highest_energy_, &first_energy_, &first_residual_, &least_rs_.value,
                           &least_rs_.age, &least_energy_.value, &least_energy_.age})
        *variable = normaliser.variables.add();
    describe_state();
    judge_step();
    choose_direction(test_convergence());
    after_along.set(descent.delta, select(reach(), std::sqrt(epsilon) * reach(), 1));
    choose_step();
}

std::vector<Real> SearchRules::projection_on_psi(const std::vector<Real>& overlaps) const {
    std::vector<Real> fraction = normaliser_.pooled(overlaps);
    for (std::size_t c = 0; c < fraction.size(); ++c) fraction[c] = fraction[c] / norm_[c];
    return fraction;
}

Real SearchRules::reach() const {
    const Real length = sqrt(sum_of(descent_.along.variables("p p")));
    return select(length, size_ / length, 0);
}

void SearchRules::describe_state() {
    const Reduction& sums = descent_.state;
    const auto norms = sums.variables("norm"), mu = projection_on_psi(sums.variables("H"));
    auto least_w = normaliser_.pooled_maximum(sums.variables("-W"));
    for (std::size_t c = 0; c < norms.size(); ++c) {
        after_state.set(descent_.mu[c], mu[c]);
        after_state.set(descent_.least_w[c], least_w[c] = -least_w[c]);
    }
    const Real excess = max(0, sums.variable("energy") - inner(descent_.least_d, norms)) +
                        max(0, sum_of(sums.variables("W")) - inner(least_w, norms));
    const Real estimate = excess / sum_of(norms) + 0.001 * scale_ / size_;
    const Real alpha = select(estimate, estimate, 1);  // Hψ = 0: any value serves.
    // The preconditioner's weight jumps at a wall, which puts a kink into whatever it is applied to. With a larger α
    // such kinks are damped as much as the long waves are slowed.
    const Real wall = descent_.largest_jump / (descent_.largest_jump + 30 * alpha);
    after_state.set(wall_, wall);
    after_state.set(descent_.alpha, max(alpha, wall * wall * sqrt(alpha * descent_.largest_d)));
}

// A step is halved while it raises the energy.
void SearchRules::judge_step() {
    constexpr double max_halvings = 30;
    const Reduction& sums = descent_.state;
    Real is_descent = less_equal(energy_, highest_energy_);
    // An inexact energy may rise on the way down. The slopes at both ends of the step then decide.
    if (!has_exact_energy(stage_.nonlinearity.value)) {
        const Real slope =
            sums.variable("H p") - inner(projection_on_psi(sums.variables("H")), sums.variables("psi p"));
        is_descent = any_of({is_descent, less(descent_.along.variable("r p") + slope, 0)});
    }
    const Real is_too_long = unless(is_descent) * less(halvings, max_halvings),
               next_halvings = select(descent_.moves, is_too_long * (halvings + 1), halvings);
    const Real is_busy = any_of({next_halvings, descent_.perturbs, descent_.returns, has_failed}),
               is_due = any_of({resumes, less(phase, converged) * less(0, tests_left)});
    after_state.set(halvings, next_halvings);
    after_state.set(descent_.needs_residual, is_due * unless(is_busy));
    after_state.set(descent_.turns, 0);
    after_state.set(descent_.moves, 0);
}

Real SearchRules::test_convergence() {
    VariableUpdate& update = after_overlaps;
    const Real tests = descent_.needs_residual * unless(resumes), may_step = less(0, steps_left);
    const Real size = sqrt(descent_.overlaps.variable("r r")), rs = descent_.overlaps.variable("r s");
    const Real relative = select(size, size / scale_, 0);
    // It counts as lower only by more than the margin.
    const auto after = [&](const RunningMinimum& least, const Real& now, const Real& margin) {
        const Real is_lower = any_of({equal(least.age, 0), less(now + margin, least.value)});
        return RunningMinimum{select(is_lower, now, least.value), select(is_lower, 1, least.age + 1)};
    };
    const RunningMinimum least_rs = after(least_rs_, rs, 0.25 * rs),
                         least_energy = after(least_energy_, energy_, energy_rounding_);

    const Real is_second = equal(phase, second_descent), unsettled = first_residual_ * first_residual_ * scale_ * size_,
               is_no_lower = unless(less(energy_, first_energy_ - energy_rounding_ - 10 * unsettled));
    // Rounding fills the residual at large k, and may hide there what is left at small k. ⟨r, s⟩ still sees that.
    const Real is_at_floor =
        less_equal(size, 4 * epsilon_ * (descent_.largest_d * size_ + scale_)) * less(15, least_rs.age);
    // In a high wall a ψ too small to matter still has a large residual.
    const Real is_settled = less(0.9, wall_) * less(300, least_energy.age);
    const Real is_back = is_second * is_no_lower * less_equal(relative, 1e-6);
    const Real ends = tests * any_of({less_equal(relative, stage_.tolerance), is_at_floor, is_settled, is_back});

    // Without a step left, the end of a first descent cannot be told from a saddle.
    const Real may_be_saddle = stage_.keeps_symmetry ? 0 : ends * unless(is_second),
               perturbs = may_be_saddle * may_step;
    const Real returns = tests * is_second * is_no_lower * any_of({ends, unless(may_step)});
    const Real converges = any_of({returns, ends * unless(may_be_saddle)});
    const Real reported = select(returns, first_residual_, relative);
    update.set_where(tests, phase, select(converges, converged, phase + perturbs));
    update.set_where(tests, residual, reported);
    update.set_where(tests, descent_.perturbs, perturbs);
    update.set_where(tests, descent_.returns, returns);
    update.set_where(perturbs, first_energy_, energy_);
    update.set_where(perturbs, first_residual_, relative);
    for (const auto& [least, next] : {std::pair{least_rs_, least_rs}, {least_energy_, least_energy}}) {
        update.set_where(tests, least.value, next.value);
        update.set_where(tests, least.age, unless(perturbs) * next.age);
    }
    update.set_where(descent_.needs_residual, has_failed, unless(less(size, HUGE_VAL)));
    update.set(tests_left, tests_left - tests);
    update.report(tests);
    update.report(reported);
    return descent_.needs_residual * may_step * unless(any_of({converges, perturbs}));
}

// Polak and Ribière's p, from s and p_old made orthogonal to ψ.
void SearchRules::choose_direction(const Real& turns) {
    VariableUpdate& update = after_overlaps;
    const Reduction& sums = descent_.overlaps;
    const auto in_s = projection_on_psi(sums.variables("psi s")), in_p = projection_on_psi(sums.variables("psi p"));
    const Real rs = sums.variable("r s") - inner(in_s, sums.variables("psi r"));
    const Real old_r_s = sums.variable("old s") - inner(in_s, sums.variables("psi old"));
    const Real rp = sums.variable("r p") - inner(in_p, sums.variables("psi r"));
    const Real conjugate = select(unless(resumes) * less(0, old_rs_), max(0, (rs - old_r_s) / old_rs_), 0),
               beta = select(less(conjugate * rp - rs, 0), conjugate, 0);
    update.set(descent_.turns, turns);
    update.set(descent_.beta, beta);
    for (std::size_t c = 0; c < in_s.size(); ++c) update.set(descent_.gamma[c], in_s[c] - beta * in_p[c]);
    update.set_where(turns, old_rs_, rs);
    update.set_where(turns, highest_energy_, energy_ + energy_rounding_);
    update.set_where(turns, resumes, 0);
    update.set(steps_left, steps_left - turns);
}

// Newton's step along p, or back by half of the last one.
void SearchRules::choose_step() {
    const Reduction& along = descent_.along;
    const Real& turns = descent_.turns;
    const Real curvature = descent_.curvature.variable(""), longest = 0.3 * reach();
    const Real theta = select(less(0, curvature), min(max(-along.variable("r p") / curvature, 0), longest), longest);
    const Real moves = select(turns, less(0, theta), less(0, halvings));
    // The sums `along` are those of the last direction, and of a ψ that may have moved since.
    const auto before = normaliser_.pooled(along.variables("psi p")),
               now = normaliser_.pooled(descent_.state.variables("psi p")),
               square = normaliser_.pooled(along.variables("p p"));
    after_curvature.set(descent_.moves, moves);
    for (std::size_t c = 0; c < norm_.size(); ++c) {
        const Real shift = select(turns, theta, -0.5 * taken_[c]), linear = select(turns, before[c], now[c]);
        const Real scale = sqrt(normaliser_.targets[c] / (norm_[c] + shift * (2 * linear + shift * square[c])));
        after_curvature.set(descent_.shift[c], shift);
        after_curvature.set(descent_.scale[c], scale);
        after_curvature.set_where(moves, taken_[c], scale * select(turns, theta, 0.5 * taken_[c]));
    }
}

}  // namespace orrery::gp
