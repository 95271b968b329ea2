#include "models/gross_pitaevskii/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/base/stopwatch.hpp"
#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/results/recorder.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// How far a run has come. A checkpoint keeps it byte for byte.
struct Cursor {
    std::uint64_t stage = 0, steps = 0, rows_in_stage = 0;
    std::uint64_t distinct_trajectories = 1, residuals = 0;
    double first_residual = 0, residual = 0;
    Ledger ledger, ledger_at_entry;
    GridGuard::Memory guard;
};

/// A guess at a stage's work, in Strang steps, for the progress bar.
double weight_of(const Stage& stage) {
    if (stage.kind == Kind::ground)
        return 6 * static_cast<double>(std::min<std::size_t>(stage.max_iterations, stage.rotates() ? 1000 : 100));
    const std::size_t steps = std::max<std::size_t>(stage.saves * stage.least_steps_a_row, stage.has_dt ? 1 : 1000);
    return static_cast<double>(steps * (stage.order == 4 ? 5 : 1) + 3 * stage.saves);
}

class Driver {
public:
    Driver(const Setup& setup, const Target& target, GridGuard& guard, Sink& sink)
        : setup_(setup), target_(target), guard_(guard), sink_(sink) {
        for (const Stage& stage : setup.stages) work_before_.push_back(work_before_.back() + weight_of(stage));
    }

    bool run(const Checkpoint* resume) {
        if (resume == nullptr) {
            write_axes();
            start();
        } else {
            cursor_ = resume->get<Cursor>("cursor").at(0);
            guard_.memory = cursor_.guard;
            make_ensemble(cursor_.distinct_trajectories);
        }
        for (; cursor_.stage < setup_.stages.size(); ++cursor_.stage, resume = nullptr) {
            if (!run_stage(setup_.stages[cursor_.stage], resume)) return false;
            ensemble_->carry(1);
            cursor_.steps = cursor_.rows_in_stage = 0;
        }
        return true;
    }

private:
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
        cursor_.distinct_trajectories = count;
        if (ensemble_->batch_size() < count) {
            sink_.note(fmt::format("the ensemble does not fit the device at once: it runs in batches of {}",
                                   ensemble_->batch_size()));
        }
    }

    /// Until the first noise, one trajectory stands for all.
    void expect_noise() {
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
        expect_noise();
        Reduction added;
        added.sum("", {abs2(amplitude.entries())});
        double norm = 0;
        ensemble_->inspect([&](const Batch& batch) {
            const auto sums = added.run(ensemble_->grid(), {ensemble_->psi()}, {Instant{time}.uniforms()});
            for (std::size_t m = 0; m < batch.count; ++m) norm += sums(m, "");
        });
        guard_.add_noise(norm / static_cast<double>(ensemble_->count()) / setup_.box.volume_element());
        replace_psi(with_noise_added(setup_, amplitude), time, draw);
    }

    void start() {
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
        show();
    }

    bool record(const Stage& stage, const Row& row) {
        if (!recorder_) recorder_ = std::make_unique<Recorder>(setup_, stage, target_, *ensemble_, sink_);
        return recorder_->record(row, cursor_.ledger);
    }

    void show() {
        if (!sink_.is_watched()) return;
        if (setup_.store.contains("vortices")) show_vortices();
        sink_.picture(live_field, first_psi());
    }

    Array first_psi() {
        Array psi;
        psi.element = complex_element(target_.precision);
        psi.shape = setup_.box.shape();
        psi.shape.insert(psi.shape.begin(), setup_.components);
        psi.bytes = ensemble_->first_psi();
        return psi;
    }

    void show_vortices() {
        const Instant instant = setup_.stages[cursor_.stage].at(elapsed_);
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

    std::unique_ptr<Stepper> enter(const Stage& stage, const Checkpoint* resume) {
        if (resume == nullptr) {
            if (!stage.apply.value.empty()) {
                if (stage.kind != Kind::ground) guard_.examine_apply(stage, first_psi());
                replace_psi(stage.apply.value, stage.start_time);
            }
            add_noise(stage.add_noise.value, stage.start_time, stage.first_draw());
            if (stage.is_noisy()) expect_noise();
            cursor_.ledger_at_entry = cursor_.ledger;
        }
        auto stepper = stage.kind == Kind::ground ? make_ground_stepper(setup_, stage, *ensemble_)
                                                  : make_timed_stepper(setup_, stage, *ensemble_, guard_, sink_);
        if (resume == nullptr) {
            stepper->begin();
            if (stage.kind != Kind::real) require_hermitian_now(stage, *ensemble_);
        } else {
            ensemble_->restore(*resume);
            stepper->restore(*resume);
        }
        return stepper;
    }

    bool run_stage(const Stage& stage, const Checkpoint* resume) {
        sink_.begin_stage(fmt::format("stage {}", stage.index));
        auto stepper = enter(stage, resume);
        // Short enough to answer a stop and to feed a view; long enough that waiting for the device costs nothing.
        const double seconds_a_turn = sink_.is_watched() ? 0.06 : 0.3;
        for (double most = 1; cursor_.rows_in_stage < stage.saves;) {
            if (!sink_.may_go_on([&] { return bookmark(*stepper); })) {
                show();
                return false;
            }
            const Stopwatch clock;
            const Stepper::Advance advance = stepper->advance(cursor_.steps, static_cast<std::size_t>(most));
            most = std::clamp(static_cast<double>(advance.steps) * seconds_a_turn / clock.seconds(), 1.0,
                              std::min(16 * most, 1e7));
            cursor_.steps += advance.steps;
            write_residuals(advance);
            const bool is_lost = advance.at_row && !record_row_of(stage);
            if (is_lost) stepper->recover(cursor_.steps);
            if (is_lost || advance.went_back) take_back_stage();
            elapsed_ = static_cast<double>(cursor_.steps) * stage.step(stepper->steps_a_row());
            report_progress(stage);
            if (sink_.wants_picture()) show();
        }
        close(stage, std::move(stepper));
        return true;
    }

    void take_back_stage() {
        cursor_.steps = cursor_.rows_in_stage = 0;
        cursor_.ledger = cursor_.ledger_at_entry;
        take_back_rows(setup_, cursor_.ledger, sink_);
    }

    bool record_row_of(const Stage& stage) {
        const std::size_t row = ++cursor_.rows_in_stage;
        const double stage_time = stage.duration * (static_cast<double>(row) / static_cast<double>(stage.saves));
        return record(stage, {static_cast<std::int64_t>(stage.index), stage.at(stage_time), stage_time,
                              row % stage.frame_every == 0 || row == stage.saves});
    }

    void write_residuals(const Stepper::Advance& advance) {
        if (advance.residuals.empty()) return;
        if (cursor_.steps == advance.steps) cursor_.first_residual = advance.residuals.front();
        cursor_.residual = advance.residuals.back();
        sink_.write("residual_history", cursor_.residuals, std::as_bytes(std::span(advance.residuals)));
        sink_.commit("residual_history", cursor_.residuals += advance.residuals.size());
    }

    void report_progress(const Stage& stage) {
        const auto steps = static_cast<double>(cursor_.steps);
        double share = 0;
        std::string activity;
        if (stage.kind == Kind::ground) {
            const double goal = std::max(stage.tolerance, 100 * epsilon(target_.precision));
            const double descended =
                std::log(cursor_.residual / cursor_.first_residual) / std::log(goal / cursor_.first_residual);
            share = std::fmax(descended, steps / static_cast<double>(stage.max_iterations));
            activity = fmt::format("ground state, residual {:.1e}", cursor_.residual);
        } else {
            share = elapsed_ / stage.duration;
            activity = stage.kind == Kind::real ? fmt::format("t = {:.4g}", stage.start_time + elapsed_)
                                                : fmt::format("imaginary time {:.4g}", elapsed_);
        }
        sink_.progress(
            (work_before_[stage.index] + std::clamp(share, 0.0, 1.0) * weight_of(stage)) / work_before_.back(),
            activity);
    }

    void close(const Stage& stage, std::unique_ptr<Stepper> stepper) {
        const bool ground = stage.kind == Kind::ground, converged = stepper->converged();
        const double step = ground ? std::nan("") : stage.step(stepper->steps_a_row());
        sink_.append("steps", stage.index, std::vector{static_cast<std::int64_t>(cursor_.steps)});
        sink_.append("step_size", stage.index, std::vector{step});
        sink_.append("residual", stage.index, std::vector{ground ? cursor_.residual : std::nan("")});
        if (!ground && (!stage.has_dt || stepper->steps_a_row() > stage.least_steps_a_row))
            sink_.note(fmt::format("stage {} took steps of {:.3g}, to stay within the tolerance", stage.index, step));
        stepper.reset();
        recorder_.reset();
        show();
        elapsed_ = 0;
        if (ground) examine_ground_state(stage, converged);
    }

    void examine_ground_state(const Stage& stage, bool converged) {
        const Look look = Looker(setup_, stage, *ensemble_).now(0, ensemble_->grid().field(setup_.components));
        guard_.study(stage);
        guard_.enter(stage, look, ensemble_->count());
        const auto faults = guard_.faults_in(stage, look, ensemble_->count());
        // A descent that has not ended may still have the roughness of its guess, but a collapse is why it has not.
        if (!converged && (faults.empty() || !faults[0].is_collapse || !guard_.is_fatal(faults[0]))) {
            const std::string key = stage.place.key + ".max_iterations";
            const std::size_t more = std::max<std::size_t>(5 * stage.max_iterations, 20000);
            sink_.stop_unless_accepted(
                {Check::convergence,
                 key,
                 fmt::format("the ground state has not converged: after {} iterations the residual is {:.2g}, and the "
                             "tolerance {:.2g}",
                             cursor_.steps, cursor_.residual, stage.tolerance),
                 fmt::format("Use max_iterations = {}, or start nearer the ground state.", more),
                 {count_edit(key, more)},
                 cursor_.residual});
        }
        for (const auto& fault : faults) guard_.raise(fault);
    }

    Checkpoint bookmark(const Stepper& stepper) {
        Checkpoint checkpoint;
        cursor_.guard = guard_.memory;
        checkpoint.put("cursor", std::vector{cursor_});
        ensemble_->save(checkpoint);
        stepper.save(checkpoint);
        return checkpoint;
    }

    const Setup& setup_;
    const Target& target_;
    GridGuard& guard_;
    Sink& sink_;
    std::vector<double> work_before_{0};
    Cursor cursor_;
    double elapsed_ = 0;  ///< In a timed stage, for what is shown.
    std::unique_ptr<Ensemble> ensemble_;
    std::unique_ptr<Recorder> recorder_;  ///< For the present stage and ensemble; made when first needed.
};

}  // namespace

bool drive(const Setup& setup, const Target& target, GridGuard& guard, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, guard, sink).run(resume);
}

}  // namespace orrery::gp
