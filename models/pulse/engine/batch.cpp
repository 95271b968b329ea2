#include "models/pulse/engine/batch.hpp"

#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"
#include "models/pulse/terms/nonlinearity.hpp"

namespace orrery::pulse {

Batch::Batch(const Setup& setup, const Space& space, const Target& target) : space_(space), target_(target) {
    for (const Element& element : setup.chain) {
        if (element.medium) load_.rows |= work_rows(*element.medium, space);
    }
}

std::size_t Batch::capacity() const {
    const double samples = as_real(space_.samples()), on_host = batch_bytes / (64 * samples);
    if (target_.is_cpu()) return std::max(static_cast<std::size_t>(on_host), cpu::thread_count());
    const double bytes = as_real(std::min(target_.memory_bytes, target_.stream->device().limits().buffer_bytes));
    return static_cast<std::size_t>(
        std::max(std::min(on_host, bytes / (device_bytes_a_sample(target_.precision) * samples) - 1), 1.0));
}

void Batch::assign(std::vector<ModalField> fields) {
    engines_.reset();
    on_host_ = std::move(fields);
    load_.shots = on_host_.size();
}

const Workers<Engine>& Batch::engines() {
    if (engines_) return *engines_;
    const Team team(target_, load_.shots);
    engines_.emplace(team, [&](const Target& target, std::size_t member) {
        const Team::Part shots = team.part_of(load_.shots, member);
        Load load = load_;
        load.shots = shots.count;
        auto engine = target.is_gpu() ? make_device_engine(space_, load, target)
                                      : make_cpu_engine(space_, load, target.precision);
        for (std::size_t k = 0; k < shots.count; ++k) engine->put(k, on_host_[shots.first + k]);
        return engine;
    });
    on_host_.clear();
    return *engines_;
}

Numbers Batch::modes(std::size_t shot) {
    if (!engines_ && on_host_[shot].products.empty()) return on_host_[shot].values;
    const auto [engine, index] = locate(shot);
    return engine.modes(index);
}

void Batch::visit(Archive& state) {
    state(load_.shots);
    if (state.is_loading()) assign(std::vector<ModalField>(load_.shots));
    for (std::size_t shot = 0; shot < load_.shots; ++shot) {
        state.through([&] { return modes(shot); }, [&](Numbers values) { on_host_[shot].values = std::move(values); });
    }
}

}  // namespace orrery::pulse
