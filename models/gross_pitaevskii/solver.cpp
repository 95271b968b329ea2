#include "models/gross_pitaevskii/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/results/recorder.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"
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
        : setup_(setup), target_(target), sink_(sink), monitor_(setup, analysis, collapses, sink) {
        monitor_.replace_state(analysis.initial, true);
        for (const Stage& stage : setup.stages) work_before_.push_back(work_before_.back() + weight_of(stage));
    }

    void start() override {
        write_axes();
        set_initial_state();
        begin_stage();
    }

    void visit(Archive& state) override {
        state(at_, monitor_.history);
        if (state.is_loading()) {
            make_ensemble(at_.distinct_trajectories);
            sink_.begin_stage(stage_name());
            make_stepper();
        }
        state(*ensemble_, *stepper_);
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
        if (has_reduced_pictures(target_, *ensemble_)) {
            recorder_for(stage()).show_reduced(stage().at(at_.elapsed));
        } else {
            sink_.picture(live_field, first_psi());
        }
    }

private:
    [[nodiscard]] const Stage& stage() const { return setup_.stages[at_.stage]; }
    [[nodiscard]] std::string stage_name() const { return fmt::format("stage {}", at_.stage); }

    void write_axes() {
        const Box& box = setup_.box;
        for (std::size_t axis = 0; axis < box.axes(); ++axis) {
            std::vector<double> x(box.points[axis]), k(x.size());
            for (std::size_t j = 0; j < x.size(); ++j) {
                x[j] = box.position_at(axis, static_cast<double>(j));
                k[j] = box.k_spacing(axis) * box.signed_mode(axis, j);
            }
            for (const auto& [name, values] : {std::pair{axis_name(axis), &x}, {"k" + axis_name(axis), &k}}) {
                sink_.write(name, 0, std::as_bytes(std::span(*values)));
                sink_.commit(name, x.size());
            }
        }
    }

    void make_ensemble(std::size_t count) {
        recorder_.reset();
        ensemble_.reset();
        ensemble_ = std::make_unique<Ensemble>(setup_, target_, count);
        at_.distinct_trajectories = count;
        if (ensemble_->batch_size() < count) {
            sink_.note(fmt::format("the ensemble does not fit the device at once: it runs in batches of {}",
                                   ensemble_->batch_size()));
        }
    }

    /// All trajectories are identical until noise is first added, so only one is computed until then.
    void expand_ensemble() {
        if (ensemble_->count() == setup_.trajectories) return;
        const Bytes state = ensemble_->first_psi();
        make_ensemble(setup_.trajectories);
        ensemble_->set_psi(state);
    }

    void replace_psi(const Vector& state, double time, std::uint64_t draw = 0) {
        const Pointwise f = ensemble_->grid().compile(state);
        ensemble_->change([&](const Batch& batch) {
            const Call call{.uniforms = Instant{time}.uniforms(), .draw = draw, .first_trajectory = batch.first};
            ensemble_->grid().assign(ensemble_->psi(), f, {ensemble_->psi()}, call);
        });
    }

    void add_noise(const Matrix& amplitude, double time, std::uint64_t draw) {
        if (amplitude.is_zero()) return;
        expand_ensemble();
        Reduction added;
        added.sum("", {abs2(amplitude.entries())});
        double norm = 0;
        ensemble_->inspect([&](const Batch& batch) {
            const auto sums = added.run(ensemble_->grid(), {ensemble_->psi()}, {Instant{time}.uniforms()});
            for (std::size_t m = 0; m < batch.count; ++m) norm += sums(m, "");
        });
        monitor_.add_noise(norm / static_cast<double>(ensemble_->count()) / setup_.box.volume_element());
        replace_psi(with_noise_added(setup_, amplitude), time, draw);
    }

    void set_initial_state() {
        const Stage& first = setup_.stages[0];
        make_ensemble(setup_.initial_states ? setup_.trajectories : 1);
        if (const auto& states = setup_.initial_states) {
            std::vector<double> parts;
            for (std::size_t j = 0; j < states->size(); ++j)
                parts.insert(parts.end(), {(*states)[j].real(), (*states)[j].imag()});
            ensemble_->set_psi(rounded_to(target_.precision, parts));
        } else {
            replace_psi(at_instant(setup_.initial.value, {first.start_time}), first.start_time);
        }
        if (!setup_.norm.empty()) Normaliser(setup_, setup_.norm, *ensemble_).begin();
        add_noise(setup_.initial_noise.value, first.start_time, 0);
        if (!record(first, {-1, {first.start_time}, 0, true})) throw RunError("the initial field is not finite");
    }

    Recorder& recorder_for(const Stage& stage) {
        if (!recorder_) recorder_ = std::make_unique<Recorder>(setup_, stage, target_, *ensemble_, sink_);
        return *recorder_;
    }

    bool record(const Stage& stage, const Row& row) { return recorder_for(stage).record(row, at_.written); }

    Array first_psi() {
        Array psi;
        psi.element = complex_element(target_.precision);
        psi.shape = setup_.box.shape();
        psi.shape.insert(psi.shape.begin(), setup_.components);
        psi.bytes = ensemble_->first_psi();
        return psi;
    }

    void show_vortices() {
        const Instant instant = stage().at(at_.elapsed);
        ensemble_->inspect([&](const Batch& batch) {
            if (batch.first > 0) return;
            Reduction peaks;
            const auto found =
                peaks.maximum("", dots(setup_.psi(), setup_.psi())).run(ensemble_->grid(), {ensemble_->psi()});
            const auto vortices =
                find_vortices(setup_, target_, ensemble_->grid(), ensemble_->psi(), found.all(0, ""), instant);
            sink_.picture(live_vortices, {{vortices.size(), 5}, table_of(vortices, 0)});
        });
    }

    void make_stepper() {
        stepper_ = stage().kind == Kind::ground ? make_ground_stepper(setup_, stage(), *ensemble_)
                                                : make_timed_stepper(setup_, stage(), *ensemble_, monitor_, sink_);
    }

    void begin_stage() {
        const Stage& next = stage();
        sink_.begin_stage(stage_name());
        at_.steps = at_.rows_in_stage = 0;
        at_.elapsed = 0;
        ensemble_->set_state_field_count(1);
        if (!next.apply.value.empty()) {
            if (next.kind != Kind::ground) monitor_.examine_apply(next, first_psi());
            replace_psi(next.apply.value, next.start_time);
        }
        add_noise(next.add_noise.value, next.start_time, next.first_draw());
        if (next.is_noisy()) expand_ensemble();
        at_.written_before_stage = at_.written;
        make_stepper();
        stepper_->begin();
        if (next.kind != Kind::real) require_hermitian_now(next, *ensemble_);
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
        recorder_.reset();
        if (ground) examine_ground_state(ended, converged);
    }

    void examine_ground_state(const Stage& stage, bool converged) {
        const FieldStats stats =
            StatsReducer(setup_, stage, *ensemble_).now(0, ensemble_->grid().field(setup_.components));
        monitor_.prepare_stage(stage);
        monitor_.enter(stage, stats, ensemble_->count());
        const auto faults = monitor_.faults_in(stage, stats, ensemble_->count());
        // Non-convergence is reported first, as it may explain a grid fault. But a collapse explains the
        // non-convergence.
        if (!converged && (faults.empty() || !faults[0].is_collapse || !monitor_.is_fatal(faults[0]))) {
            const std::string key = stage.place.key + ".max_iterations";
            const std::size_t more = std::max<std::size_t>(5 * stage.max_iterations, 20000);
            sink_.stop_unless_accepted(
                {Check::convergence,
                 key,
                 fmt::format("the ground state has not converged: after {} iterations the residual is {:.2g}, and the "
                             "tolerance {:.2g}",
                             at_.steps, at_.residual, stage.tolerance),
                 fmt::format("Use max_iterations = {}, or start nearer the ground state.", more),
                 {count_edit(key, more)},
                 at_.residual});
        }
        for (const auto& fault : faults) monitor_.raise(fault);
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    GridMonitor monitor_;
    std::vector<double> work_before_{0};  ///< The total `weight_of` the stages before each.
    Position at_;
    std::unique_ptr<Ensemble> ensemble_;
    std::unique_ptr<Recorder> recorder_;  ///< For the current stage and ensemble; made when first needed.
    std::unique_ptr<Stepper> stepper_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses,
                                    const Target& target, Sink& sink) {
    return std::make_unique<GpSolver>(setup, analysis, collapses, target, sink);
}

}  // namespace orrery::gp
