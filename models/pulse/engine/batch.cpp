#include "models/pulse/engine/batch.hpp"

#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"

namespace orrery::pulse {

Batch::Batch(const Setup& setup, const Space& space, const Target& target) : space_(space), target_(target) {
    load_.has_carrier = setup.has(&Medium::band);
    for (const Element& element : setup.chain) {
        if (!element.medium || element.medium->raman.fraction == 0) continue;
        load_.signals =
            std::max(load_.signals, space.components == 1 || element.medium->is_coherent ? space.components : 3);
    }
}

std::size_t Batch::capacity() const {
    const double samples = as_real(space_.samples()), on_host = batch_bytes / (64 * samples);
    if (target_.stream == nullptr) return std::max(static_cast<std::size_t>(on_host), cpu::thread_count());
    const double room = as_real(std::min(target_.memory_bytes, target_.stream->device().limits().buffer_bytes));
    return static_cast<std::size_t>(
        std::max(std::min(on_host, room / (device_bytes_a_sample(target_.precision) * samples) - 1), 1.0));
}

void Batch::hold(std::vector<Numbers> fields) {
    engine_.reset();
    held_ = std::move(fields);
    load_.shots = held_.size();
}

void Batch::move_to(bool device) {
    if (engine_ && device == is_on_device_) return;
    for (std::size_t shot = 0; engine_ && shot < load_.shots; ++shot)
        held_.push_back(engine_->values(shot, Domain::modes));
    engine_.reset();
    is_on_device_ = device;
    engine_ = device ? make_shared_engine(space_, load_, target_) : make_cpu_engine(space_, load_, target_.precision);
    for (std::size_t shot = 0; shot < load_.shots; ++shot) engine_->put(shot, held_[shot]);
    held_.clear();
}

void Batch::save(Checkpoint& checkpoint) const {
    for (std::size_t shot = 0; shot < load_.shots; ++shot)
        checkpoint.put("shot " + std::to_string(shot), engine_ ? engine_->values(shot, Domain::modes) : held_[shot]);
}

void Batch::restore(const Checkpoint& checkpoint, std::size_t shots) {
    std::vector<Numbers> fields;
    for (std::size_t shot = 0; shot < shots; ++shot)
        fields.push_back(checkpoint.get<Number>("shot " + std::to_string(shot)));
    hold(std::move(fields));
}

}  // namespace orrery::pulse
