#pragma once

#include <functional>

#include "compute/grid/grid.hpp"
#include "models/archive.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"
#include "models/sink.hpp"

namespace orrery::gp {

/// The trajectories that are on the grid at one time. The grid may have room for more, whose values mean nothing.
struct Batch {
    std::size_t first, count;
};

/// The state of all trajectories. Those that do not fit the device together wait on the host and take turns.
class Ensemble {
public:
    /// `count` is 1 for as long as nothing has made the project's trajectories differ.
    Ensemble(const Setup& setup, const Target& target, std::size_t count);

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] std::size_t batch_size() const { return grid_.trajectories(); }
    Grid& grid() { return grid_; }

    /// ψ is the first of the fields that belong to a trajectory. They may be swapped for others of the same size.
    Field& psi() { return carried_[0]; }
    Field& carried(std::size_t index) { return carried_[index]; }

    /// Keeps this many such fields from now on. New ones are zero.
    void carry(std::size_t fields);

    void change(const std::function<void(const Batch&)>& work);
    void inspect(const std::function<void(const Batch&)>& work);

    /// [trajectory][component][point]: one state for all, or one for each.
    void set_psi(std::span<const std::byte> states);
    Bytes first_psi();

    void visit(Archive& state);

    /// The `per_trajectory` of a Call, from `numbers(trajectory)`.
    std::vector<double> each_of(const Batch& batch,
                                const std::function<std::vector<double>(std::size_t)>& numbers) const;

private:
    [[nodiscard]] bool takes_turns() const { return batch_size() < count_; }
    void set(std::size_t field, std::span<const std::byte> states);
    std::span<std::byte> parked(std::size_t field, const Batch& batch);

    std::size_t count_, components_;
    Grid grid_;
    std::vector<Field> carried_;
    std::vector<Bytes> parked_;
};

/// Estimates of the memory that the solver needs: for each trajectory in a batch, and whatever their number.
struct Footprint {
    double field, each, shared;
};
Footprint footprint_of(const Setup& setup, Precision precision);

}  // namespace orrery::gp
