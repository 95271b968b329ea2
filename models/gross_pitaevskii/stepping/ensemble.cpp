#include "models/gross_pitaevskii/stepping/ensemble.hpp"

#include <algorithm>
#include <cmath>

#include "compute/base/copy.hpp"
#include "compute/device/stream.hpp"
#include "compute/team.hpp"

namespace orrery::gp {
namespace {

std::size_t batch_size_for(const Setup& setup, const Target& target, std::size_t count) {
    if (target.is_cpu()) return count;
    const Footprint bytes = footprint_of(setup, target.precision);
    const Team team(target, count);
    const auto largest_buffer = static_cast<double>(target.stream->device().limits().buffer_bytes);
    const double fitting =
        std::min((static_cast<double>(team.memory_bytes()) - bytes.shared) / bytes.each, largest_buffer / bytes.field);
    const auto most = team.size() * static_cast<std::size_t>(std::clamp(fitting, 1.0, static_cast<double>(count)));
    return divide_up(count, divide_up(count, most));  // Even batches waste least.
}

/// How many real tables over the whole grid the term may need.
double tables_in(const Vector& term) {
    return static_cast<double>(
        std::ranges::count_if(term, [](const Complex& entry) { return (entry.dependence() & on_space) != 0; }));
}

}  // namespace

Footprint footprint_of(const Setup& setup, Precision precision) {
    double points = 1, tables = 0, fields = 0;
    for (const std::size_t n : setup.box.points) points *= static_cast<double>(n);
    for (const Stage& stage : setup.stages) {
        const auto& d = stage.dispersion.value;
        const double propagators = d.is_diagonal() ? 1 : 3.0 * static_cast<double>(d.entries().size());
        const double local = 3 * (tables_in(stage.potential.value.entries()) + tables_in(stage.pump.value));
        tables = std::max(tables, (propagators + local) * (stage.order == 4 ? 2 : 1) * (stage.controls_step ? 2 : 1));
        fields = std::max(fields, stage.kind == Kind::ground ? 9.0 : (stage.controls_step ? 5 : 3));
    }
    const double table = points * static_cast<double>(real_bytes(precision));
    const double field = 2 * static_cast<double>(setup.components) * table;
    const double frame = 2 * 8 * static_cast<double>(setup.components) * points;
    const bool correlated =
        setup.store.contains("g1") || setup.store.contains("g2") || setup.store.contains("g2_momentum");
    const double pairs = correlated ? 56 * static_cast<double>(setup.components) * std::pow(setup.box.extent(0), 2) : 0;
    const double rows = 640 + 64 * static_cast<double>(setup.components + setup.observables.size());
    return {field, field * (fields + 0.25) + rows,
            tables * table + frame + pairs + Grid::working_bytes(setup.box.points, setup.components, precision)};
}

Ensemble::Ensemble(const Setup& setup, const Target& target, std::size_t count)
    : count_(count),
      components_(setup.components),
      grid_(target, setup.box.points, batch_size_for(setup, target, count), setup.components) {
    set_state_field_count(1);
}

void Ensemble::set_state_field_count(std::size_t fields) {
    while (state_fields_.size() < fields) {
        state_fields_.push_back(grid_.field(components_));
        grid_.assign(state_fields_.back(), grid_.compile(Vector(components_)), {});
    }
    state_fields_.resize(fields);
    if (is_batched()) on_host_.resize(fields, Bytes(count_ * grid_.trajectory_bytes(psi())));
}

std::span<std::byte> Ensemble::on_host(std::size_t field, const Batch& batch) {
    const std::size_t bytes = grid_.trajectory_bytes(psi());
    return std::span(on_host_[field]).subspan(batch.first * bytes, batch.count * bytes);
}

void Ensemble::inspect(const std::function<void(const Batch&)>& work) {
    for (std::size_t first = 0; first < count_; first += batch_size()) {
        const Batch batch{first, std::min(batch_size(), count_ - first)};
        for (std::size_t k = 0; k < on_host_.size(); ++k) grid_.upload(state_fields_[k], 0, on_host(k, batch));
        work(batch);
    }
}

void Ensemble::change(const std::function<void(const Batch&)>& work) {
    inspect([&](const Batch& batch) {
        work(batch);
        for (std::size_t k = 0; k < on_host_.size(); ++k) grid_.download(state_fields_[k], 0, on_host(k, batch));
    });
}

void Ensemble::set(std::size_t field, std::span<const std::byte> states) {
    const std::size_t bytes = grid_.trajectory_bytes(psi());
    if (states.size() != bytes && states.size() != count_ * bytes) reject_checkpoint();
    // A small state that all share goes in few copies.
    constexpr std::size_t wanted_bytes = std::size_t{1} << 18U;
    Bytes repeated;
    if (const std::size_t copies = std::min(count_ * bytes, wanted_bytes) / states.size(); copies > 1) {
        for (std::size_t k = 0; k < copies; ++k) repeated.insert(repeated.end(), states.begin(), states.end());
        states = repeated;
    }
    for (std::size_t first = 0; first < count_; first += states.size() / bytes) {
        const auto piece = states.first(std::min(states.size(), (count_ - first) * bytes));
        if (is_batched()) {
            bulk_copy(piece, on_host(field, {first, 1}).data());
        } else {
            grid_.upload(state_fields_[field], first, piece);
        }
    }
}

void Ensemble::set_psi(std::span<const std::byte> states) {
    set(0, states);
}

Bytes Ensemble::first_psi() {
    if (!is_batched()) return grid_.download(psi(), 0, 1);
    const auto state = on_host(0, {0, 1});
    return {state.begin(), state.end()};
}

void Ensemble::get_psi(std::span<std::byte> states) {
    is_batched() ? bulk_copy(std::span<const std::byte>(on_host_[0]), states.data()) : grid_.download(psi(), 0, states);
}

std::optional<DeviceArray> Ensemble::psi_on_device() {
    const std::vector<FieldPart> parts = psi()->parts();
    if (is_batched() || parts.size() != 1 || !has_device_arrays(parts[0].stream)) return std::nullopt;
    grid_.submit();
    return DeviceArray{parts[0].stream->device().info().index,
                       parts[0].buffer->address(),
                       grid_.precision(),
                       true,
                       {count_, components_, grid_.point_count()}};
}

void Ensemble::visit(Archive& state) {
    for (std::size_t k = 0; k < state_fields_.size(); ++k) {
        state.through([&] { return is_batched() ? on_host_[k] : grid_.download(state_fields_[k], 0, count_); },
                      [&](const Bytes& values) { set(k, values); });
    }
}

}  // namespace orrery::gp
