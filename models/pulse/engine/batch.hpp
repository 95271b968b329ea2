#pragma once

#include <optional>

#include "compute/workers.hpp"
#include "models/archive.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// The fields of the shots that go through the chain together. With several GPUs each holds an even part of them.
class Batch {
public:
    Batch(const Setup& setup, const Space& space, const Target& target);

    /// How many shots fit.
    [[nodiscard]] std::size_t capacity() const;

    /// Replaces the fields. They stay on the host until an engine is first needed.
    void assign(std::vector<ModalField> fields);

    const Workers<Engine>& engines();

    /// The engine that holds a shot, and the shot's index there.
    std::pair<Engine&, std::size_t> locate(std::size_t shot) { return engines().owner(load_.shots, shot); }

    Numbers modes(std::size_t shot);

    void visit(Archive& state);

private:
    const Space& space_;
    const Target& target_;
    Load load_;
    std::vector<ModalField> on_host_;
    std::optional<Workers<Engine>> engines_;
};

/// An upper bound, for each sample of each shot.
constexpr double device_bytes_a_sample(Precision precision) {
    return 32 * as_real(real_bytes(precision));
}

/// The host memory for a batch, unless one shot for each thread needs more.
constexpr double batch_bytes = 5e8;

}  // namespace orrery::pulse
