#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/gross_pitaevskii/stepping/descent.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

double inner(const PerComponent& a, std::span<const double> b) {
    return std::inner_product(b.begin(), b.end(), a.begin(), 0.0);
}

/// A descent preserves the symmetry of its initial guess, and so may end on a saddle point. The result is therefore
/// perturbed once, and replaced if the second descent reaches a lower energy.
enum class Phase : std::uint8_t { first_descent, second_descent, converged };

/// The minimum so far, and the number of iterations since it was reached.
struct RunningMinimum {
    double value = HUGE_VAL;
    std::uint64_t since = 0;

    /// It counts as lower only by more than the margin.
    void take(double now, double margin) {
        *this = now + margin < value ? RunningMinimum{now} : RunningMinimum{value, since + 1};
    }
};

/// What one trajectory carries from iteration to iteration.
struct Search {
    Phase phase = Phase::first_descent;
    double old_rs = 0;  ///< ⟨r_old, s_old⟩; 0 at first.
    double residual = 0;
    RunningMinimum rs, energy;
    double first_energy = 0, first_residual = 0;  ///< Where the first descent ended.
};

/// What is known of one trajectory's present ψ. Sums are over points, without dV, which cancels everywhere.
struct State {
    PerComponent norm{}, mu{}, least_w{};
    double size = 0;  ///< ‖ψ‖
    double energy = 0, energy_rounding = 0, scale = 0, alpha = 0;
    double wall = 0;   ///< From 0 for a smooth V, to 1 for one that jumps by far more than the state's energy.
    double slope = 0;  ///< ⟨r, p⟩
};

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

/// Preconditioned conjugate gradients on the sphere of fixed norm. The trajectories of a batch iterate in lockstep,
/// each with its own coefficients; one that has converged takes steps of length 0.
class GroundState : public Stepper {
public:
    GroundState(const Setup& setup, const Stage& stage, Ensemble& ensemble)
        : stage_(stage),
          components_(setup.components),
          epsilon_(epsilon(ensemble.grid().precision())),
          exact_energy_(has_exact_energy(stage.nonlinearity.value)),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          normaliser_(setup, stage.norm, ensemble),
          descent_(setup, stage, grid_),
          r_(grid_.field(components_)),
          s_(grid_.field(components_)),
          d_(grid_.field(components_)),
          l_(stage.rotates() ? grid_.field(components_) : d_),
          searches_(ensemble.count()) {
        ensemble.set_state_field_count(stage.keeps_symmetry ? 3 : 4);
        std::vector<double> negated = descent_.least_d;
        for (double& value : negated) value = -value;
        least_d_ = normaliser_.pooled_maximum(negated);
        for (double& value : least_d_) value = -value;
    }

    void begin() override { normaliser_.begin(); }

    Advance advance(std::size_t done, std::size_t most) override {
        // The last pass only detects the end of the search, and does not count as an iteration.
        const std::size_t passes = std::min(most, stage_.max_iterations + 1 - done);
        std::vector<double> worst;
        ensemble_.change([&](const Batch& batch) {
            batch_ = batch;
            measure(ensemble_.psi());
            for (std::size_t k = 0; k < passes; ++k) {
                const bool moved = iterate(done + k < stage_.max_iterations);
                worst.resize(std::max(worst.size(), k + 1));
                for (std::size_t m = 0; m < batch.count; ++m) worst[k] = std::max(worst[k], search(m).residual);
                if (!moved) break;
            }
        });
        const bool over = converged() || done + passes > stage_.max_iterations;
        if (over) worst.back() = std::ranges::max(searches_, {}, &Search::residual).residual;
        return {worst.size() - (over ? 1 : 0), over, worst};
    }

    [[nodiscard]] bool converged() const override {
        return std::ranges::all_of(searches_, [](const Search& search) { return search.phase == Phase::converged; });
    }

    void recover(std::size_t /*done*/) override { fail_as_not_finite(); }

    void visit(Archive& state) override { state(normaliser_, searches_); }

private:
    Field& psi() { return ensemble_.psi(); }
    Field& old_r() { return ensemble_.state_field(1); }
    Field& p() { return ensemble_.state_field(2); }
    Field& first_result() { return ensemble_.state_field(3); }

    [[noreturn]] static void fail_as_not_finite() {
        throw RunError(
            "the field is not finite in a ground stage. Check that the energy has a minimum, and does not collapse");
    }

    Search& search(std::size_t m) { return searches_[batch_.first + m]; }

    /// A Call whose numbers for trajectory m of the batch are those that `numbers(m, list)` appends.
    Call call(const std::function<void(std::size_t, std::vector<double>&)>& numbers) const {
        return {Instant{stage_.start_time}.uniforms(),
                ensemble_.per_trajectory_values(batch_, [&](std::size_t trajectory) {
                    std::vector<double> list;
                    numbers(trajectory - batch_.first, list);
                    return list;
                })};
    }

    void append(std::vector<double>& list, const PerComponent& values) const {
        std::ranges::copy(normaliser_.listed(values), std::back_inserter(list));
    }

    /// The coefficients of ψ in a vector whose overlaps with its components are given.
    [[nodiscard]] PerComponent projection_on_psi(std::size_t m, std::span<const double> overlaps) const {
        PerComponent fraction = normaliser_.pooled(overlaps);
        for (std::size_t c = 0; c < components_; ++c) fraction[c] /= states_[m].norm[c];
        return fraction;
    }

    /// Leaves the nonlocal terms of `state` in d_ and l_. Overwrites r_.
    void measure(const Field& state) {
        descent_.apply_nonlocal(state, d_, l_, r_);
        const auto sums = descent_.state.run(grid_, {state, d_, l_, p()}, {Instant{stage_.start_time}.uniforms()});
        states_.assign(batch_.count, {});
        for (std::size_t m = 0; m < batch_.count; ++m) {
            State& now = states_[m];
            const auto norms = sums.all(m, "norm"), energies = sums.all(m, "energy");
            now.norm = normaliser_.pooled(norms);
            now.size = std::sqrt(total(norms));
            now.mu = projection_on_psi(m, sums.all(m, "H"));
            now.least_w = normaliser_.pooled_maximum(sums.all(m, "-W"));
            for (double& value : now.least_w) value = -value;
            now.energy = total(energies);
            now.slope = sums(m, "H p") - inner(now.mu, sums.all(m, "psi p"));
            for (const double part : energies) now.energy_rounding += 100 * epsilon_ * std::abs(part);
            for (const double square : sums.all(m, "squares")) now.scale += std::sqrt(square);
            const double excess = std::max(0.0, energies[0] - inner(least_d_, norms)) +
                                  std::max(0.0, total(sums.all(m, "W")) - inner(now.least_w, norms));
            now.alpha = excess / total(norms) + 0.001 * now.scale / now.size;
            if (now.alpha == 0) now.alpha = 1;  // Hψ = 0: any value serves.
            // The preconditioner's weight jumps at a wall, which puts a kink into whatever it is applied to. With a
            // larger α such kinks are damped as much as the long waves are slowed.
            now.wall = descent_.largest_jump / (descent_.largest_jump + 30 * now.alpha);
            now.alpha = std::max(now.alpha, now.wall * now.wall * std::sqrt(now.alpha * descent_.largest_d));
        }
    }

    /// Leaves the residual in r_, and the preconditioned one in s_.
    Reduction::Totals find_residuals() {
        grid_.assign(r_, descent_.residual, {psi(), d_, l_},
                     call([&](auto m, auto& list) { append(list, states_[m].mu); }));
        descent_.precondition(psi(), r_, s_, call([&](auto m, auto& list) {
                                  list.push_back(states_[m].alpha);
                                  append(list, states_[m].least_w);
                                  append(list, least_d_);
                              }));
        return descent_.overlaps.run(grid_, {psi(), r_, s_, old_r(), p()});
    }

    /// Whether the present descent of trajectory m has ended.
    bool has_ended(std::size_t m, const Reduction::Totals& overlaps) {
        const State& now = states_[m];
        Search& own = search(m);
        const double size = std::sqrt(overlaps(m, "r r")), rs = overlaps(m, "r s");
        if (!std::isfinite(size)) fail_as_not_finite();
        own.residual = size == 0 ? 0 : size / now.scale;
        own.rs.take(rs, 0.25 * rs);
        own.energy.take(now.energy, now.energy_rounding);
        // Rounding fills the residual at large k, and may hide there what is left at small k. ⟨r, s⟩ still sees that.
        const bool is_at_floor =
            size <= 4 * epsilon_ * (descent_.largest_d * now.size + now.scale) && own.rs.since >= 15;
        // In a high wall a ψ too small to matter still has a large residual.
        const bool is_settled = now.wall > 0.9 && own.energy.since >= 300;
        const bool is_back = own.phase == Phase::second_descent && !is_lower(m) && own.residual <= 1e-6;
        return own.residual <= stage_.tolerance || is_at_floor || is_settled || is_back;
    }

    [[nodiscard]] bool is_lower(std::size_t m) {
        const double unsettled = std::pow(search(m).first_residual, 2) * states_[m].scale * states_[m].size;
        return states_[m].energy < search(m).first_energy - states_[m].energy_rounding - 10 * unsettled;
    }

    /// Tests for convergence and, unless all have converged, takes a step if it may. Returns whether it did.
    bool iterate(bool may_step) {
        auto overlaps = find_residuals();
        std::vector<double> perturbs(batch_.count), returns(batch_.count);
        bool any_searching = false;
        for (std::size_t m = 0; m < batch_.count; ++m) {
            Search& own = search(m);
            if (own.phase == Phase::converged) continue;
            const bool ended = has_ended(m, overlaps);
            if (own.phase == Phase::second_descent && (ended || !may_step) && !is_lower(m)) {
                returns[m] = 1;
                own = {.phase = Phase::converged, .residual = own.first_residual};
            } else if (ended && own.phase == Phase::first_descent && !stage_.keeps_symmetry) {
                if (!may_step) {  // It cannot be told from a saddle.
                    any_searching = true;
                    continue;
                }
                perturbs[m] = 1;
                own = {.phase = Phase::second_descent,
                       .residual = own.residual,
                       .first_energy = states_[m].energy,
                       .first_residual = own.residual};
            } else if (ended) {
                own.phase = Phase::converged;
            }
            any_searching = any_searching || own.phase != Phase::converged;
        }
        const bool goes_on = any_searching && may_step;
        if (total(perturbs) + total(returns) > 0) {
            exchange(perturbs, returns);
            if (goes_on) overlaps = find_residuals();
        }
        if (!goes_on) return false;
        choose_direction(overlaps);
        search_along_direction();
        return true;
    }

    /// Saves and perturbs the states of some trajectories, and restores the saved states of others.
    void exchange(const std::vector<double>& perturbs, const std::vector<double>& returns) {
        const auto choose = [&](const Field& target, const Field& other, const std::vector<double>& takes_other,
                                bool rescales) {
            grid_.assign(
                target, descent_.either, {target, other}, call([&](auto m, auto& list) {
                    list.push_back(takes_other[m]);
                    const PerComponent& wanted = normaliser_.target(batch_.first + m);
                    for (std::size_t c = 0; c < components_; ++c)
                        list.push_back(rescales && perturbs[m] != 0 ? std::sqrt(wanted[c] / states_[m].norm[c]) : 1);
                }));
        };
        if (total(perturbs) > 0) {
            choose(first_result(), psi(), perturbs, false);
            grid_.update(psi(), descent_.perturbed,
                         call([&](auto m, auto& list) { list.push_back(0.02 * perturbs[m]); }));
            measure(psi());
        }
        choose(psi(), first_result(), returns, true);
        measure(psi());
    }

    /// Polak and Ribière's p, from s and p_old made orthogonal to ψ.
    void choose_direction(const Reduction::Totals& overlaps) {
        std::vector<std::vector<double>> numbers(batch_.count);
        for (std::size_t m = 0; m < batch_.count; ++m) {
            const PerComponent in_s = projection_on_psi(m, overlaps.all(m, "psi s")),
                               in_p = projection_on_psi(m, overlaps.all(m, "psi p"));
            const double rs = overlaps(m, "r s") - inner(in_s, overlaps.all(m, "psi r"));
            const double old_r_s = overlaps(m, "old s") - inner(in_s, overlaps.all(m, "psi old"));
            const double rp = overlaps(m, "r p") - inner(in_p, overlaps.all(m, "psi r"));
            double beta = search(m).old_rs > 0 ? std::max(0.0, (rs - old_r_s) / search(m).old_rs) : 0;
            if (beta * rp - rs >= 0) beta = 0;
            search(m).old_rs = rs;
            numbers[m].push_back(beta);
            for (std::size_t c = 0; c < components_; ++c) numbers[m].push_back(in_s[c] - beta * in_p[c]);
        }
        grid_.assign(p(), descent_.direction, {psi(), s_, p()}, call([&](auto m, auto& list) { list = numbers[m]; }));
    }

    /// Newton's step along p, halved while it raises the energy.
    void search_along_direction() {
        const auto along = descent_.along.run(grid_, {psi(), r_, p()});
        std::swap(r_, old_r());
        const auto reach = [&](std::size_t m) {  // The θ that moves ψ by its own size.
            const double length = std::sqrt(total(along.all(m, "p p")));
            return search(m).phase == Phase::converged || length == 0 ? 0 : states_[m].size / length;
        };
        descent_.apply_nonlocal(p(), d_, l_, r_);
        const auto curvature =
            descent_.curvature.run(grid_, {psi(), p(), d_, l_}, call([&](auto m, auto& list) {
                                       list.push_back(reach(m) > 0 ? std::sqrt(epsilon_) * reach(m) : 1);
                                       append(list, states_[m].mu);
                                   }));
        std::vector<double> theta(batch_.count);
        for (std::size_t m = 0; m < batch_.count; ++m) {
            const double longest = 0.3 * reach(m);
            theta[m] = curvature(m, "") > 0 ? std::clamp(-along(m, "r p") / curvature(m, ""), 0.0, longest) : longest;
        }

        const std::vector<State> before = states_;
        constexpr int max_halvings = 30;
        for (int halvings = 0, rising = 1; rising > 0 && halvings <= max_halvings; ++halvings) {
            grid_.assign(
                s_, descent_.moved, {psi(), p()}, call([&](auto m, auto& list) {
                    const PerComponent linear = normaliser_.pooled(along.all(m, "psi p")),
                                       square = normaliser_.pooled(along.all(m, "p p"));
                    list.push_back(theta[m]);
                    for (std::size_t c = 0; c < components_; ++c) {
                        const double norm = before[m].norm[c] + theta[m] * (2 * linear[c] + theta[m] * square[c]);
                        list.push_back(theta[m] == 0 ? 1 : std::sqrt(normaliser_.target(batch_.first + m)[c] / norm));
                    }
                }));
            measure(s_);
            rising = 0;
            for (std::size_t m = 0; m < batch_.count; ++m) {
                if (states_[m].energy <= before[m].energy + before[m].energy_rounding) continue;
                // An inexact energy may rise on the way down. The slopes at both ends of the step then decide.
                if (!exact_energy_ && along(m, "r p") + states_[m].slope < 0) continue;
                theta[m] /= 2;
                ++rising;
            }
        }
        std::swap(psi(), s_);
    }

    const Stage& stage_;
    std::size_t components_;
    double epsilon_;
    bool exact_energy_;
    Ensemble& ensemble_;
    Grid& grid_;
    Normaliser normaliser_;
    Descent descent_;
    Field r_, s_, d_, l_;
    PerComponent least_d_{};
    std::vector<Search> searches_;
    Batch batch_{};
    std::vector<State> states_;
};

}  // namespace

std::unique_ptr<Stepper> make_ground_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble) {
    return std::make_unique<GroundState>(setup, stage, ensemble);
}

}  // namespace orrery::gp
