#include "models/gross_pitaevskii/condensate.hpp"

#include <fmt/format.h>

#include "compute/device/stream.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

namespace orrery::gp {

Condensate::Condensate(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses, const Target& target,
                       Sink& sink)
    : monitor(setup, analysis, collapses, sink), setup_(setup), target_(target), sink_(sink) {
    monitor.replace_state(analysis.initial, true);
}

void Condensate::take_over(Condensate& previous) {
    previous.recorder_.reset();
    ensemble_ = std::move(previous.ensemble_);
    monitor.history = previous.monitor.history;
}

void Condensate::write_axes() {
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

void Condensate::make_ensemble(std::size_t count) {
    recorder_.reset();
    ensemble_.reset();
    ensemble_ = std::make_unique<Ensemble>(setup_, target_, count);
    if (ensemble_->batch_size() < count) {
        sink_.note(fmt::format("the ensemble does not fit the device at once: it runs in batches of {}",
                               ensemble_->batch_size()));
    }
}

void Condensate::expand_ensemble() {
    if (ensemble_->count() == setup_.trajectories) return;
    const Bytes state = ensemble_->first_psi();
    make_ensemble(setup_.trajectories);
    ensemble_->set_psi(state);
}

void Condensate::replace_psi(const Vector& state, double time, std::uint64_t draw) {
    const Pointwise f = ensemble_->grid().compile(state);
    ensemble_->change([&](const Batch& batch) {
        const Call call{.uniforms = Instant{time}.uniforms(), .draw = draw, .first_trajectory = batch.first};
        ensemble_->grid().assign(ensemble_->psi(), f, {ensemble_->psi()}, call);
    });
}

void Condensate::add_noise(const Matrix& amplitude, double time, std::uint64_t draw) {
    if (amplitude.is_zero()) return;
    expand_ensemble();
    Reduction added;
    added.sum("", {abs2(amplitude.entries())});
    double norm = 0;
    ensemble_->inspect([&](const Batch& batch) {
        const auto sums = added.run(ensemble_->grid(), {ensemble_->psi()}, {Instant{time}.uniforms()});
        for (std::size_t m = 0; m < batch.count; ++m) norm += sums(m, "");
    });
    monitor.add_noise(norm / static_cast<double>(ensemble_->count()) / setup_.box.volume_element());
    replace_psi(with_noise_added(setup_, amplitude), time, draw);
}

void Condensate::set_initial_state() {
    const Stage& first = setup_.stages[0];
    make_ensemble(setup_.initial_states || setup_.initial_on_device ? setup_.trajectories : 1);
    if (setup_.initial_on_device) {
        copy_from_device(*setup_.initial_on_device);
    } else if (const auto& states = setup_.initial_states) {
        std::vector<double> parts;
        for (std::size_t j = 0; j < states->size(); ++j)
            parts.insert(parts.end(), {(*states)[j].real(), (*states)[j].imag()});
        ensemble_->set_psi(rounded_to(target_.precision, parts));
    } else {
        replace_psi(at_instant(setup_.initial.value, {first.start_time}), first.start_time);
    }
    if (!setup_.norm.empty()) Normaliser(setup_, setup_.norm, *ensemble_).begin();
    add_noise(setup_.initial_noise.value, first.start_time, 0);
}

Recorder& Condensate::recorder_for(const Stage& stage) {
    if (!recorder_) recorder_ = std::make_unique<Recorder>(setup_, stage, target_, *ensemble_, sink_);
    return *recorder_;
}

void Condensate::copy_from_device(const DeviceArray& states) {
    std::optional<DeviceArray> psi = ensemble_->psi_on_device();
    if (!psi) throw DeviceMemoryError("the trajectories do not fit the device at once. Give `initial` on the host");
    target_.stream->device().wait_for_all_streams();
    const std::size_t copies = psi->size() / states.size();
    psi->shape = states.shape;
    for (std::size_t k = 0; k < copies; ++k, psi->address += psi->bytes())
        copy_on_device(*target_.stream, states, *psi);
    target_.stream->wait();
}

void Condensate::enter(const Stage& stage) {
    ensemble_->set_state_field_count(1);
    if (!stage.apply.value.empty()) {
        if (stage.kind != Kind::ground) monitor.examine_apply(stage, first_psi());
        replace_psi(stage.apply.value, stage.start_time);
    }
    add_noise(stage.add_noise.value, stage.start_time, stage.first_draw());
    if (stage.is_noisy()) expand_ensemble();
}

Array Condensate::first_psi() {
    Array psi;
    psi.element = complex_element(target_.precision);
    psi.shape = setup_.box.shape();
    psi.shape.insert(psi.shape.begin(), setup_.components);
    psi.bytes = ensemble_->first_psi();
    return psi;
}

void Condensate::examine_ground_state(const Stage& stage, bool converged, std::size_t iterations, double residual) {
    const FieldStats stats = StatsReducer(setup_, stage, *ensemble_).now(0, ensemble_->grid().field(setup_.components));
    monitor.prepare_stage(stage);
    monitor.enter(stage, stats, ensemble_->count());
    const auto faults = monitor.faults_in(stage, stats, ensemble_->count());
    // Non-convergence is reported first, as it may explain a grid fault. But a collapse explains the
    // non-convergence.
    if (!converged && (faults.empty() || !faults[0].is_collapse || !monitor.is_fatal(faults[0]))) {
        const std::string key = stage.place.key + ".max_iterations";
        const std::size_t more = std::max<std::size_t>(5 * stage.max_iterations, 20000);
        sink_.stop_unless_accepted(
            {Check::convergence,
             key,
             fmt::format("the ground state has not converged: after {} iterations the residual is {:.2g}, and the "
                         "tolerance {:.2g}",
                         iterations, residual, stage.tolerance),
             fmt::format("Use max_iterations = {}, or start nearer the ground state.", more),
             {count_edit(key, more)},
             residual});
    }
    for (const auto& fault : faults) monitor.raise(fault);
}

}  // namespace orrery::gp
