#include "models/gross_pitaevskii/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/condensate.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// How far a run has come.
struct Position {
    std::uint64_t stage = 0, steps = 0, rows_in_stage = 0;
    std::uint64_t distinct_trajectories = 1, residuals = 0;
    double first_residual = 0, residual = 0;
    double elapsed = 0;  ///< The time since the start of a timed stage.
    RowCounts written, written_before_stage;
};

/// A guess at a stage's work, in Strang steps, for the progress bar.
double weight_of(const Stage& stage) {
    if (stage.kind == Kind::ground)
        return 6 * static_cast<double>(std::min<std::size_t>(stage.max_iterations, stage.rotates() ? 1000 : 100));
    const std::size_t steps = std::max<std::size_t>(stage.saves * stage.min_steps_per_row, stage.has_dt ? 1 : 1000);
    return static_cast<double>(steps * (stage.order == 4 ? 5 : 1) + 3 * stage.saves);
}

/// Runs the stages one after another. Until the last has ended, the current one has a stepper.
class GpSolver : public Solver {
public:
    GpSolver(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses, const Target& target, Sink& sink)
        : setup_(setup), target_(target), sink_(sink), state_(setup, analysis, collapses, target, sink) {
        for (const Stage& stage : setup.stages) work_before_.push_back(work_before_.back() + weight_of(stage));
    }

    void start() override {
        const Stage& first = setup_.stages[0];
        state_.write_axes();
        state_.set_initial_state();
        if (!record(first, {-1, {first.start_time}, 0, true})) throw RunError("the initial field is not finite");
        begin_stage();
    }

    void visit(Archive& state) override {
        if (!state.is_loading()) at_.distinct_trajectories = state_.ensemble().count();
        state(at_, state_.monitor.history);
        if (state.is_loading()) {
            state_.make_ensemble(at_.distinct_trajectories);
            sink_.begin_stage(stage_name());
            make_stepper();
        }
        state(state_.ensemble(), *stepper_);
    }

    [[nodiscard]] bool is_finished() const override { return !stepper_; }

    /// Never passes a row.
    void advance(Budget& budget) override {
        Stepper::Advance advance{};
        at_.steps += budget.spend(10'000'000, [&](std::size_t steps) {
            advance = stepper_->advance(at_.steps, steps);
            return advance.steps;
        });
        write_residuals(advance);
        const bool has_diverged = advance.at_row && !record_next_row();
        if (has_diverged) stepper_->recover(at_.steps);
        if (has_diverged || advance.has_restarted) discard_rows_of_stage();
        at_.elapsed = static_cast<double>(at_.steps) * stage().step(stepper_->steps_per_row());
        if (at_.rows_in_stage < stage().saves) return;
        end_stage();
        if (at_.stage + 1 == setup_.stages.size()) return;
        ++at_.stage;
        begin_stage();
        budget.reset();
    }

    [[nodiscard]] Progress progress() const override {
        const Stage& now = stage();
        double fraction = 0;
        std::string activity = "ground state";
        if (now.kind != Kind::ground) {
            fraction = at_.elapsed / now.duration;
            activity = now.kind == Kind::real ? fmt::format("t = {:.4g}", now.start_time + at_.elapsed)
                                              : fmt::format("imaginary time {:.4g}", at_.elapsed);
        } else if (at_.steps > 0) {
            const double goal = std::max(now.tolerance, 100 * epsilon(target_.precision));
            const double descended = std::log(at_.residual / at_.first_residual) / std::log(goal / at_.first_residual);
            fraction = std::fmax(descended, static_cast<double>(at_.steps) / static_cast<double>(now.max_iterations));
            activity += fmt::format(", residual {:.1e}", at_.residual);
        }
        return {(work_before_[now.index] + std::clamp(fraction, 0.0, 1.0) * weight_of(now)) / work_before_.back(),
                activity};
    }

    void show() override {
        if (setup_.store.contains("vortices")) show_vortices();
        if (has_reduced_pictures(target_, state_.ensemble())) {
            state_.recorder_for(stage()).show_reduced(stage().at(at_.elapsed));
        } else {
            sink_.picture(live_field, state_.first_psi());
        }
    }

private:
    [[nodiscard]] const Stage& stage() const { return setup_.stages[at_.stage]; }
    [[nodiscard]] std::string stage_name() const { return fmt::format("stage {}", at_.stage); }

    bool record(const Stage& stage, const Row& row) { return state_.recorder_for(stage).record(row, at_.written); }

    void show_vortices() {
        const Instant instant = stage().at(at_.elapsed);
        state_.ensemble().inspect([&](const Batch& batch) {
            if (batch.first > 0) return;
            Reduction peaks;
            const auto found = peaks.maximum("", dots(setup_.psi(), setup_.psi()))
                                   .run(state_.ensemble().grid(), {state_.ensemble().psi()});
            const auto vortices = find_vortices(setup_, target_, state_.ensemble().grid(), state_.ensemble().psi(),
                                                found.all(0, ""), instant);
            sink_.picture(live_vortices, {{vortices.size(), 5}, table_of(vortices, 0)});
        });
    }

    void make_stepper() {
        stepper_ = stage().kind == Kind::ground
                       ? make_ground_stepper(setup_, stage(), state_.ensemble())
                       : make_timed_stepper(setup_, stage(), state_.ensemble(), state_.monitor, sink_);
    }

    void begin_stage() {
        const Stage& next = stage();
        sink_.begin_stage(stage_name());
        at_.steps = at_.rows_in_stage = 0;
        at_.elapsed = 0;
        state_.enter(next);
        at_.written_before_stage = at_.written;
        make_stepper();
        stepper_->begin();
        if (next.kind != Kind::real) require_hermitian_now(next, state_.ensemble());
    }

    void discard_rows_of_stage() {
        at_.steps = at_.rows_in_stage = 0;
        at_.written = at_.written_before_stage;
        discard_rows(setup_, at_.written, sink_);
    }

    bool record_next_row() {
        const Stage& now = stage();
        const std::size_t row = ++at_.rows_in_stage;
        const double stage_time = now.duration * (static_cast<double>(row) / static_cast<double>(now.saves));
        return record(now, {static_cast<std::int64_t>(now.index), now.at(stage_time), stage_time,
                            row % now.frame_every == 0 || row == now.saves});
    }

    void write_residuals(const Stepper::Advance& advance) {
        if (advance.residuals.empty()) return;
        if (at_.steps == advance.steps) at_.first_residual = advance.residuals.front();
        at_.residual = advance.residuals.back();
        sink_.write("residual_history", at_.residuals, std::as_bytes(std::span(advance.residuals)));
        sink_.commit("residual_history", at_.residuals += advance.residuals.size());
    }

    void end_stage() {
        const Stage& ended = stage();
        const bool ground = ended.kind == Kind::ground, converged = stepper_->converged();
        const double step = ground ? std::nan("") : ended.step(stepper_->steps_per_row());
        sink_.append("steps", ended.index, std::vector{static_cast<std::int64_t>(at_.steps)});
        sink_.append("step_size", ended.index, std::vector{step});
        sink_.append("residual", ended.index, std::vector{ground ? at_.residual : std::nan("")});
        if (!ground && (!ended.has_dt || stepper_->steps_per_row() > ended.min_steps_per_row))
            sink_.note(fmt::format("stage {} took steps of {:.3g}, to stay within the tolerance", ended.index, step));
        stepper_.reset();
        state_.leave_stage();
        if (ground) state_.examine_ground_state(ended, converged, at_.steps, at_.residual);
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    Condensate state_;
    std::vector<double> work_before_{0};  ///< The total `weight_of` the stages before each.
    Position at_;
    std::unique_ptr<Stepper> stepper_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses,
                                    const Target& target, Sink& sink) {
    return std::make_unique<GpSolver>(setup, analysis, collapses, target, sink);
}

}  // namespace orrery::gp
