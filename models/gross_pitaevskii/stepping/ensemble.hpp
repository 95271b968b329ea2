#pragma once

#include <functional>

#include "compute/arrays/device_array.hpp"
#include "compute/grid/grid.hpp"
#include "models/archive.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"
#include "models/sink.hpp"

namespace orrery::gp {

/// The trajectories that are on the grid at one time. The grid may hold more, which are padding.
struct Batch {
    std::size_t first, count;
};

/// The state of all trajectories. If they do not fit the GPU together, they are kept on the host and processed in
/// batches.
class Ensemble {
public:
    /// `count` is 1 for as long as nothing has made the project's trajectories differ.
    Ensemble(const Setup& setup, const Target& target, std::size_t count);

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] std::size_t batch_size() const { return grid_.trajectories(); }
    Grid& grid() { return grid_; }

    /// ψ is the first of the fields that belong to a trajectory. They may be swapped for others of the same size.
    Field& psi() { return state_fields_[0]; }
    Field& state_field(std::size_t index) { return state_fields_[index]; }

    /// Sets the number of such fields. New ones are zero.
    void set_state_field_count(std::size_t fields);

    /// These call `work` with each batch on the grid. Only `change` keeps what it does to the fields.
    void change(const std::function<void(const Batch&)>& work);
    void inspect(const std::function<void(const Batch&)>& work);

    /// [trajectory][component][point]: one state for all, or one for each.
    void set_psi(std::span<const std::byte> states);
    Bytes first_psi();
    void get_psi(std::span<std::byte> states);

    /// Nothing unless ψ of all trajectories is in one buffer on a CUDA device.
    std::optional<DeviceArray> psi_on_device();

    void visit(Archive& state);

private:
    [[nodiscard]] bool is_batched() const { return batch_size() < count_; }
    void set(std::size_t field, std::span<const std::byte> states);
    std::span<std::byte> on_host(std::size_t field, const Batch& batch);

    std::size_t count_, components_;
    Grid grid_;
    std::vector<Field> state_fields_;
    std::vector<Bytes> on_host_;
};

/// Estimates of the memory that the solver needs: for one field, for each trajectory in a batch, and shared by all.
struct Footprint {
    double field, each, shared;
};
Footprint footprint_of(const Setup& setup, Precision precision);

}  // namespace orrery::gp
