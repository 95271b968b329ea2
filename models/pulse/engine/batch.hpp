#pragma once

#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// The fields of the shots that go through the chain together. They follow the work between host and device.
class Batch {
public:
    Batch(const Setup& setup, const Space& space, const Target& target);

    /// How many shots fit.
    [[nodiscard]] std::size_t capacity() const;

    [[nodiscard]] Engine& engine() const { return *engine_; }

    /// Replaces the fields, which then are in no engine.
    void hold(std::vector<Numbers> fields);
    void move_to(bool device);

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint, std::size_t shots);

private:
    const Space& space_;
    const Target& target_;
    Load load_;
    std::vector<Numbers> held_;
    std::unique_ptr<Engine> engine_;
    bool is_on_device_ = false;
};

/// For each sample of each shot, at most.
constexpr double device_bytes_a_sample(Precision precision) {
    return 32 * as_real(real_bytes(precision));
}

/// What the host gives to a batch, unless a shot for each thread needs more.
constexpr double batch_bytes = 5e8;

}  // namespace orrery::pulse
