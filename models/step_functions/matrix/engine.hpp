#pragma once

#include "compute/base/polymorphic.hpp"
#include "models/step_functions/matrix/common_grid.hpp"

namespace orrery::step_functions {

/// Computes the sums of tiles.
class Engine : public Polymorphic {
public:
    /// It may modify the sums.
    using Consumer = std::function<void(const TileBatch&)>;

    /// Works or waits briefly, and passes on the finished tiles in queue order.
    virtual void advance(Budget& budget, const Consumer& consume) = 0;

    /// The number of tiles that each device has computed, by device label.
    [[nodiscard]] virtual std::map<std::string, std::size_t> shares() const = 0;
};

/// All of these must outlive the engine.
struct MatrixJob {
    const Setup& setup;
    const Target& target;
    const Scaling& scaling;
    std::span<const Tile> queue;
};

/// Without a `grid` it sweeps.
std::unique_ptr<Engine> make_cpu_engine(const MatrixJob& job, std::optional<CommonGrid> grid);
std::unique_ptr<Engine> make_device_engine(const MatrixJob& job);

}  // namespace orrery::step_functions
