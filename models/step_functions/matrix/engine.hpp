#pragma once

#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// Computes the sums of tiles.
class Engine {
public:
    /// It gets consecutive tiles of the queue, and may change their sums.
    using Consumer = std::function<void(std::span<const TileSums>)>;

    Engine() = default;
    virtual ~Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// Works or waits for a moment, and hands over the tiles that are ready, in the order of the queue.
    virtual void advance(const Consumer& consume) = 0;

    /// How many tiles each device has done, by its label.
    [[nodiscard]] virtual std::map<std::string, std::size_t> shares() const = 0;
};

/// An engine refers to all of these.
struct Assignment {
    const Setup& setup;
    const Target& target;
    const Scaling& scaling;
    std::span<const Tile> queue;
};

std::unique_ptr<Engine> make_cpu_engine(const Assignment& assignment);
std::unique_ptr<Engine> make_device_engine(const Assignment& assignment);

}  // namespace orrery::step_functions
