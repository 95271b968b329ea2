#include "models/gross_pitaevskii/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/base/stopwatch.hpp"
#include "models/gross_pitaevskii/examine.hpp"
#include "models/gross_pitaevskii/local_step.hpp"
#include "models/gross_pitaevskii/normaliser.hpp"
#include "models/gross_pitaevskii/recorder.hpp"
#include "models/gross_pitaevskii/stepper.hpp"

namespace orrery::gp {
namespace {

/// How far a run has come. A checkpoint keeps it byte for byte.
struct Cursor {
    std::uint64_t stage = 0, steps = 0, rows_in_stage = 0;
    std::uint64_t distinct_trajectories = 1, residuals = 0;
    double first_residual = 0, residual = 0;
    bool warned_of_convergence = false;
    Ledger ledger;
};

/// A guess at a stage's work, in Strang steps, for the progress bar.
double weight_of(const Stage& stage) {
    if (stage.kind == Kind::ground)
        return 4 * static_cast<double>(std::min<std::size_t>(stage.max_iterations, stage.rotates() ? 1000 : 100));
    return static_cast<double>(stage.saves * (stage.steps_a_row * (stage.order == 4 ? 5 : 1) + 3));
}

class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink) : setup_(setup), target_(target), sink_(sink) {
        for (const Stage& stage : setup.stages) work_before_.push_back(work_before_.back() + weight_of(stage));
    }

    bool run(const Checkpoint* resume) {
        if (resume == nullptr) {
            write_axes();
            start();
        } else {
            cursor_ = resume->get<Cursor>("cursor").at(0);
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
        cursor_.ledger.noisy = true;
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
        record(first, {-1, {first.start_time}, 0, true});
        show();
    }

    void record(const Stage& stage, const Row& row) {
        if (!recorder_) recorder_ = std::make_unique<Recorder>(setup_, stage, target_, *ensemble_, sink_);
        recorder_->record(row, cursor_.ledger);
    }

    void show() {
        if (!sink_.is_watched()) return;
        if (setup_.store.contains("vortices")) show_vortices();
        Array picture;
        picture.element = complex_element(target_.precision);
        picture.shape = setup_.box.shape();
        picture.shape.insert(picture.shape.begin(), setup_.components);
        picture.bytes = ensemble_->first_psi();
        sink_.picture(live_field, std::move(picture));
    }

    void show_vortices() {
        const Stage& stage = setup_.stages[cursor_.stage];
        const double elapsed = stage.kind == Kind::real ? static_cast<double>(cursor_.steps) * stage.step : 0;
        ensemble_->inspect([&](const Batch& batch) {
            if (batch.first > 0) return;
            Reduction peaks;
            const auto found =
                peaks.maximum("", dots(setup_.psi(), setup_.psi())).run(ensemble_->grid(), {ensemble_->psi()});
            const auto vortices = find_vortices(setup_, target_, ensemble_->grid(), ensemble_->psi(), found.all(0, ""),
                                                {stage.start_time + elapsed, elapsed});
            sink_.picture(live_vortices, {{vortices.size(), 5}, table_of(vortices, 0)});
        });
    }

    std::unique_ptr<Stepper> enter(const Stage& stage, const Checkpoint* resume) {
        if (resume == nullptr) {
            if (!stage.apply.value.empty()) replace_psi(stage.apply.value, stage.start_time);
            add_noise(stage.add_noise.value, stage.start_time, stage.first_draw());
            if (!stage.noise.value.is_zero()) expect_noise();
        }
        constexpr std::array makers{make_real_time_stepper, make_imaginary_time_stepper, make_ground_stepper};
        auto stepper = makers[static_cast<std::size_t>(stage.kind)](setup_, stage, *ensemble_);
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
        const auto stepper = enter(stage, resume);
        // Short enough to answer a stop and to feed a view; long enough that waiting for the device costs nothing.
        const double seconds_a_turn = sink_.is_watched() ? 0.06 : 0.3;
        for (double most = 1; cursor_.rows_in_stage < stage.saves;) {
            if (!sink_.may_go_on([&] { return bookmark(*stepper); })) {
                show();
                return false;
            }
            const Stopwatch clock;
            const Stepper::Advance advance = stepper->advance(cursor_.steps, static_cast<std::size_t>(most));
            ensemble_->grid().wait();
            most = std::clamp(static_cast<double>(advance.steps) * seconds_a_turn / clock.seconds(), 1.0,
                              std::min(16 * most, 1e7));
            cursor_.steps += advance.steps;
            write_residuals(advance);
            if (advance.at_row) record_row_of(stage);
            report_progress(stage);
            if (sink_.wants_picture()) show();
        }
        close(stage, *stepper);
        return true;
    }

    void record_row_of(const Stage& stage) {
        const std::size_t row = ++cursor_.rows_in_stage;
        const double stage_time = stage.duration * (static_cast<double>(row) / static_cast<double>(stage.saves));
        const double elapsed = stage.kind == Kind::real ? stage_time : 0;
        record(stage, {static_cast<std::int64_t>(stage.index),
                       {stage.start_time + elapsed, elapsed},
                       stage_time,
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
            share = steps / static_cast<double>(stage.saves * stage.steps_a_row);
            activity = stage.kind == Kind::real ? fmt::format("t = {:.4g}", stage.start_time + steps * stage.step)
                                                : fmt::format("imaginary time {:.4g}", steps * stage.step);
        }
        sink_.progress(
            (work_before_[stage.index] + std::clamp(share, 0.0, 1.0) * weight_of(stage)) / work_before_.back(),
            activity);
    }

    void close(const Stage& stage, const Stepper& stepper) {
        const bool ground = stage.kind == Kind::ground;
        sink_.append("steps", stage.index, std::vector{static_cast<std::int64_t>(cursor_.steps)});
        sink_.append("step_size", stage.index, std::vector{ground ? std::nan("") : stage.step});
        sink_.append("residual", stage.index, std::vector{ground ? cursor_.residual : std::nan("")});
        if (!stepper.converged() && !std::exchange(cursor_.warned_of_convergence, true)) {
            sink_.warn(fmt::format(
                "stage {} has not converged: after {} iterations the residual is {:.2g}, and the tolerance {:.2g}. "
                "Raise max_iterations, or start nearer the ground state.",
                stage.index, cursor_.steps, cursor_.residual, stage.tolerance));
        }
        recorder_.reset();
        show();
    }

    Checkpoint bookmark(const Stepper& stepper) {
        Checkpoint checkpoint;
        checkpoint.put("cursor", std::vector{cursor_});
        ensemble_->save(checkpoint);
        stepper.save(checkpoint);
        return checkpoint;
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    std::vector<double> work_before_{0};
    Cursor cursor_;
    std::unique_ptr<Ensemble> ensemble_;
    std::unique_ptr<Recorder> recorder_;  ///< For the present stage and ensemble; made when first needed.
};

}  // namespace

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink).run(resume);
}

}  // namespace orrery::gp
