#include <algorithm>
#include <utility>

#include "models/gross_pitaevskii/stepping/search_rules.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// Preconditioned conjugate gradients on the sphere of fixed norm. The grid makes the decisions of an iteration, so the
/// host only looks now and then, and exchanges the states of those whose descent has ended.
class GroundState : public Stepper {
public:
    GroundState(const Setup& setup, const Stage& stage, Ensemble& ensemble)
        : stage_(stage),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          normaliser_(setup, stage.norm, ensemble),
          variables_(normaliser_.variables),
          descent_(setup, stage, grid_, normaliser_),
          rules_(stage, descent_, normaliser_, epsilon(grid_.precision())),
          r_(grid_.field(setup.components)),
          s_(grid_.field(setup.components)),
          d_(grid_.field(setup.components)),
          l_(stage.rotates() ? grid_.field(setup.components) : d_) {
        ensemble.set_state_field_count(stage.keeps_symmetry ? 3 : 4);
    }

    void begin() override { normaliser_.begin(); }

    Advance advance(std::size_t done, std::size_t most) override {
        // The last test only detects the end of the search, and does not count as an iteration.
        const std::size_t tests = std::min(most, stage_.max_iterations + 1 - done);
        for (std::size_t m = 0; m < ensemble_.count(); ++m) {
            variables_.at(m, rules_.tests_left) = static_cast<double>(tests);
            variables_.at(m, rules_.steps_left) = static_cast<double>(std::min(tests, stage_.max_iterations - done));
        }
        std::vector<double> worst;
        std::vector<std::size_t> tests_made(ensemble_.count());
        ensemble_.change([&](const Batch& batch) { search(batch, done, tests, worst, tests_made); });
        // One that has converged keeps its last residual.
        for (std::size_t m = 0; m < ensemble_.count(); ++m) {
            for (std::size_t k = tests_made[m]; k < worst.size(); ++k)
                worst[k] = std::max(worst[k], variables_.at(m, rules_.residual));
        }
        const bool over = converged() || done + tests > stage_.max_iterations;
        return {worst.size() - (over ? 1 : 0), over, worst};
    }

    [[nodiscard]] bool converged() const override {
        for (std::size_t m = 0; m < ensemble_.count(); ++m) {
            if (variables_.at(m, rules_.phase) != SearchRules::converged) return false;
        }
        return true;
    }

    void recover(std::size_t /*done*/) override { fail_as_not_finite(); }

    void visit(Archive& state) override { state(normaliser_); }

private:
    Field& psi() { return ensemble_.psi(); }
    Field& old_r() { return ensemble_.state_field(1); }
    Field& p() { return ensemble_.state_field(2); }
    Field& first_result() { return ensemble_.state_field(3); }

    [[noreturn]] static void fail_as_not_finite() {
        throw RunError(
            "the field is not finite in a ground stage. Check that the energy has a minimum, and does not collapse");
    }

    [[nodiscard]] Call call() const { return {Instant{stage_.start_time}.uniforms(), variables_.on_grid()}; }

    /// Passes after the end of a search are wasted. So they stay a small part of all, and few where they take far
    /// longer than a look.
    [[nodiscard]] std::size_t passes_between_looks(std::size_t done) const {
        if (d_->buffer() == nullptr) return 1;  // A look at the CPU costs nothing.
        const std::size_t values = d_->components * grid_.point_count() * grid_.trajectories();
        return std::clamp<std::size_t>((std::size_t{1} << 22U) / values, 1, std::clamp<std::size_t>(done / 8, 16, 256));
    }

    /// Runs the batch until each trajectory has converged or made its tests. `worst` gets the largest residual of each.
    void search(const Batch& batch, std::size_t done, std::size_t tests, std::vector<double>& worst,
                std::span<std::size_t> tests_made) {
        const auto largest = [&](const Real& variable) {
            double value = 0;
            for (std::size_t m = 0; m < batch.count; ++m)
                value = std::max(value, variables_.at(batch.first + m, variable));
            return value;
        };
        variables_.send(batch);
        measure();
        bool turns = true;
        for (std::size_t wanted = tests, passes_made = 0;;) {
            const std::size_t passes = std::min(wanted, passes_between_looks(done + passes_made));
            for (std::size_t k = 0; k < passes; ++k, ++passes_made) {
                if (turns || k > 0) turn();
                move();
            }
            variables_.fetch(batch);
            take_residuals(batch, worst, tests_made);
            if (largest(rules_.has_failed) > 0) fail_as_not_finite();
            const bool perturbs = largest(descent_.perturbs) > 0;
            turns = perturbs || largest(descent_.needs_residual) > 0;
            if (perturbs || largest(descent_.returns) > 0) exchange(batch, perturbs);
            if (!turns && largest(rules_.halvings) == 0) return;
            wanted = 1;
            for (std::size_t m = batch.first; m < batch.first + batch.count; ++m) {
                if (variables_.at(m, rules_.phase) != SearchRules::converged)
                    wanted = std::max(wanted, tests - tests_made[m]);
            }
        }
    }

    void take_residuals(const Batch& batch, std::vector<double>& worst, std::span<std::size_t> tests_made) {
        for (const std::vector<double>& reports : grid_.take_collected()) {
            for (std::size_t m = 0; m < batch.count; ++m) {
                if (reports[2 * m] == 0) continue;
                const std::size_t k = tests_made[batch.first + m]++;
                worst.resize(std::max(worst.size(), k + 1));
                worst[k] = std::max(worst[k], reports[2 * m + 1]);
            }
        }
    }

    /// Leaves the nonlocal terms of ψ in d_ and l_. Overwrites r_.
    void measure() {
        descent_.apply_nonlocal(psi(), d_, l_, r_);
        descent_.state.run_into(grid_, {psi(), d_, l_, p()}, call());
        rules_.after_state.run(grid_, variables_.on_grid());
    }

    /// Tests for convergence, and finds a new direction and the curvature along it.
    void turn() {
        grid_.assign(r_, descent_.residual, {psi(), d_, l_, old_r()}, call());
        descent_.precondition(psi(), r_, s_, call());
        descent_.overlaps.run_into(grid_, {psi(), r_, s_, old_r(), p()}, call());
        rules_.after_overlaps.run(grid_, variables_.on_grid());
        grid_.assign(p(), descent_.direction, {psi(), s_, p()}, call());
        descent_.along.run_into(grid_, {psi(), r_, p()}, call());
        rules_.after_along.run(grid_, variables_.on_grid());
        std::swap(r_, old_r());
        descent_.apply_nonlocal(p(), d_, l_, r_);
        descent_.curvature.run_into(grid_, {psi(), p(), d_, l_}, call());
    }

    void move() {
        rules_.after_curvature.run(grid_, variables_.on_grid());
        grid_.assign(psi(), descent_.moved, {psi(), p()}, call());
        measure();
    }

    /// Saves and perturbs the states of some trajectories, and restores the saved states of others.
    void exchange(const Batch& batch, bool perturbs) {
        if (perturbs) {
            grid_.assign(first_result(), descent_.saved, {first_result(), psi()}, call());
            grid_.update(psi(), descent_.perturbed, call());
            measure();
        }
        grid_.assign(psi(), descent_.exchanged, {psi(), first_result()}, call());
        for (std::size_t m = batch.first; m < batch.first + batch.count; ++m) {
            variables_.at(m, rules_.resumes) += std::exchange(variables_.at(m, descent_.perturbs), 0);
            variables_.at(m, descent_.returns) = 0;
        }
        variables_.send(batch);
        measure();
    }

    const Stage& stage_;
    Ensemble& ensemble_;
    Grid& grid_;
    Normaliser normaliser_;
    EnsembleVariables& variables_;
    Descent descent_;
    SearchRules rules_;
    Field r_, s_, d_, l_;
};

}  // namespace

std::unique_ptr<Stepper> make_ground_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble) {
    return std::make_unique<GroundState>(setup, stage, ensemble);
}

}  // namespace orrery::gp
