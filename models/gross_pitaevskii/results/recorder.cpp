#include "models/gross_pitaevskii/results/recorder.hpp"

#include <algorithm>
#include <cmath>

#include "models/gross_pitaevskii/results/outputs.hpp"

namespace orrery::gp {
namespace {

/// The mean over trajectories of each entry of one member.
template <class List>
auto mean_of(const std::vector<Integrals>& all_integrals, List Integrals::* member) {
    std::vector<typename List::value_type> means((all_integrals[0].*member).size());
    for (const Integrals& integrals : all_integrals)
        std::ranges::transform(means, integrals.*member, means.begin(), std::plus());
    for (auto& mean : means) mean /= static_cast<double>(all_integrals.size());
    return means;
}

}  // namespace

Recorder::Recorder(const Setup& setup, const Stage& stage, const Target& target, Ensemble& ensemble, Sink& sink)
    : setup_(setup),
      target_(target),
      ensemble_(ensemble),
      sink_(sink),
      reducer_(setup, stage, ensemble.grid()),
      frame_(setup, target, ensemble, sink) {}

bool Recorder::record(const Row& row, RowCounts& written) {
    std::vector<Integrals> all_integrals;
    std::vector<Vortex> vortices;
    bool is_finite = true;
    if (row.is_frame) frame_.begin(written.frames);
    ensemble_.inspect([&](const Batch& batch) {
        auto part = reducer_.read(ensemble_.psi(), batch.count, row.instant, [&](const Field& spectrum) {
            if (row.is_frame) frame_.add_spectrum(batch, spectrum);
        });
        for (const Integrals& integrals : part) is_finite = is_finite && std::isfinite(total(integrals.norm));
        if (!is_finite) return;
        if (row.is_frame) frame_.add_psi(batch);
        if (batch.first == 0 && setup_.store.contains("vortices")) {
            vortices =
                find_vortices(setup_, target_, ensemble_.grid(), ensemble_.psi(), part[0].peak_density, row.instant);
        }
        std::ranges::move(part, std::back_inserter(all_integrals));
    });
    if (!is_finite) return false;

    sink_.append("time", written.rows, std::vector{row.instant.t});
    sink_.append("stage", written.rows, std::vector{row.stage});
    sink_.append("stage_time", written.rows, std::vector{row.stage_time});
    write_integrals(all_integrals, written.rows);
    write_observables(all_integrals, written.rows);
    if (setup_.store.contains("vortices")) write_vortices(vortices, written);
    if (row.is_frame) {
        sink_.append("frame_row", written.frames++, std::vector{static_cast<std::int64_t>(written.rows)});
        frame_.finish();
    }
    ++written.rows;
    return true;
}

// The reducer has a field for the transform, and a second might not fit the device.
void Recorder::show_reduced(const Instant& instant) {
    if (!reduced_) reduced_.emplace(setup_, *target_.stream, ensemble_.grid(), sink_);
    reducer_.read(ensemble_.psi(), 1, instant, [&](const Field& spectrum) { reduced_->show_spectrum(spectrum); });
    reduced_->show_psi(ensemble_.psi());
}

void Recorder::write_integrals(const std::vector<Integrals>& all_integrals, std::size_t row) {
    auto norm = mean_of(all_integrals, &Integrals::norm), mu = mean_of(all_integrals, &Integrals::hamiltonian);
    for (std::size_t c = 0; c < norm.size(); ++c) {
        mu[c] = norm[c] > 0 ? mu[c] / norm[c] : std::nan("");
        if (setup_.wigner) norm[c] -= static_cast<double>(setup_.box.point_count()) / 2;
    }
    const auto parts = mean_of(all_integrals, &Integrals::energy_parts);
    sink_.append("norm", row, norm);
    sink_.append("chemical_potential", row, mu);
    sink_.append("energy_parts", row, parts);
    sink_.append("energy", row, std::vector{total(parts)});
    if (setup_.box.axes() > 1)
        sink_.append("angular_momentum", row, mean_of(all_integrals, &Integrals::angular_momentum));
}

void Recorder::write_observables(const std::vector<Integrals>& all_integrals, std::size_t row) {
    const auto means = mean_of(all_integrals, &Integrals::observables);
    const auto trajectories = static_cast<double>(setup_.trajectories);
    for (std::size_t k = 0; k < means.size(); ++k) {
        const Observable& observable = setup_.observables[k];
        if (observable.integrand.complex) {
            sink_.append(observable.name, row, std::vector{means[k]});
        } else {
            sink_.append(observable.name, row, std::vector{means[k].real()});
        }
        if (setup_.trajectories == 1) continue;
        double squares = 0;
        for (const Integrals& integrals : all_integrals) squares += std::norm(integrals.observables[k] - means[k]);
        sink_.append(observable.name + "_error", row,
                     std::vector{std::sqrt(squares / (trajectories * (trajectories - 1)))});
    }
}

void Recorder::write_vortices(const std::vector<Vortex>& vortices, RowCounts& written) {
    std::vector<std::int64_t> counts(2 * setup_.components);
    for (const Vortex& vortex : vortices) ++counts[2 * vortex.component + (vortex.charge > 0 ? 0 : 1)];
    const auto table = table_of(vortices, written.rows);
    sink_.write("vortices", 5 * written.vortices, std::as_bytes(std::span(table)));
    sink_.commit("vortices", written.vortices += vortices.size());
    sink_.append("vortex_count", written.rows, counts);
}

bool has_reduced_pictures(const Target& target, Ensemble& ensemble) {
    return target.is_gpu() && ensemble.batch_size() >= ensemble.count() &&
           ensemble.grid().trajectory_bytes(ensemble.psi()) > live_picture_bytes;
}

void discard_rows(const Setup& setup, const RowCounts& written, Sink& sink) {
    for (const Dataset& dataset : datasets_of(setup, Precision::float64)) {
        const std::string& axis = dataset.scales.empty() ? dataset.name : dataset.scales[0];
        if (axis == "time") sink.commit(dataset.name, written.rows);
        if (axis == "frame_row") sink.commit(dataset.name, written.frames);
        if (axis == "vortices") sink.commit(dataset.name, written.vortices);
    }
}

}  // namespace orrery::gp
