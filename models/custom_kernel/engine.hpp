#pragma once

#include "compute/base/polymorphic.hpp"
#include "models/custom_kernel/setup.hpp"

namespace orrery::custom_kernel {

/// The elements of each array, in the run's precision.
using State = std::vector<Bytes>;
using StateView = std::vector<std::span<const std::byte>>;

/// Owns the arrays and advances them.
class Engine : public Polymorphic {
public:
    /// Returns the time that the steps took, in seconds.
    virtual double advance(std::size_t first_step, std::size_t count) = 0;

    /// The number of buffers that the next step may depend on: the arrays, followed by any second buffers.
    [[nodiscard]] virtual std::size_t buffers() const = 0;

    virtual Bytes values(std::size_t buffer) = 0;

    /// The first `count` buffers, until the next step. A GPU downloads them into `copies`.
    virtual StateView view(std::size_t count, State& copies) {
        for (std::size_t k = 0; k < count; ++k) copies.push_back(values(k));
        return {copies.begin(), copies.end()};
    }

    /// On a GPU, the buffer that holds an array now, and the array's first element in it.
    virtual std::pair<const Buffer*, std::size_t> place_of(std::size_t /*array*/) { return {}; }

    /// The same for its second buffer. Null if it has none.
    virtual std::pair<const Buffer*, std::size_t> next_place_of(std::size_t /*array*/) { return {}; }

    /// Whether the second buffers hold what the user's source has left there. Otherwise they mirror the arrays that no
    /// formula sets.
    [[nodiscard]] virtual bool keeps_next_values() const { return false; }

    /// Only on the CPU.
    virtual void set_values(std::size_t /*array*/, std::span<const std::byte> /*values*/) {}
};

/// The initial values, from `data` or `fill`. They are empty for an array on a device, which a GPU's engine leaves
/// unset.
State initial_state(const Setup& setup, Precision precision);

std::size_t workgroup_for(const Target& target, const Device& device);

/// With an empty state it starts from the initial values, and reads data of its own precision where they are.
std::unique_ptr<Engine> make_cpu_engine(const Setup& setup, Precision precision, const State& state);
std::unique_ptr<Engine> make_formula_engine(const Setup& setup, const Target& target, const State& state);
std::unique_ptr<Engine> make_source_engine(const Setup& setup, const Target& target, const State& state);

}  // namespace orrery::custom_kernel
