#pragma once

#include <cstddef>

#include "compute/formula/graph.hpp"

/// The same small computation for many items at once: points, trajectories, particles, tracks. Items are the members of
/// groups of equal size. Each member is one SIMD lane, or on a device one thread, or several if the routine is large.
namespace orrery::batch {

using Reals = std::vector<Real>;

/// Neighbouring columns of a `ColumnBuffer`.
struct Field {
    std::size_t first = 0, count = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }
    [[nodiscard]] Field moved(std::size_t columns) const { return {first + columns, count}; }
};

/// Hands out the columns of a `ColumnBuffer`.
struct Layout {
    std::size_t width = 0;

    Field add(std::size_t count) { return {(width += count) - count, count}; }
};

/// Which item of a buffer a member reads: its own, or the one that has its group's number.
enum class Reach : std::uint8_t { member, group };

/// A port is a place in the list of buffers that a routine is run on.
constexpr std::size_t most_ports = 8;

Real cell(std::size_t port, std::size_t column, Reach reach = Reach::member);
Reals cells(std::size_t port, Field field, Reach reach = Reach::member);
int slot_of(std::size_t port, std::size_t column);
std::size_t port_of(int slot);
std::size_t column_of(int slot);

/// Independent normal draws of variance 1, the same in every routine that is run with the same `RngCounter`.
Reals normals(std::size_t first, std::size_t count);

/// Draw k of a member comes from word pair k % 4 / 2 of Philox's output for the counter
///     (first_member + member, first_group + group, step, 256 · purpose + k / 4).
struct RngCounter {
    std::uint32_t purpose = 0, step = 0, first_member = 0, first_group = 0;
};

/// All values are computed from what the buffers held before.
struct Routine {
    enum class Action : std::uint8_t { set, add_up, find_greatest };

    struct Output {
        Action action;
        int slot;
        Real value;
    };

    void set(std::size_t port, Field field, const Reals& values);

    /// These two set the group's item of that port. Sums are made in float64 where the device has it.
    void add_up(std::size_t port, Field field, const Reals& terms);
    void find_greatest(std::size_t port, Field field, const Reals& values);

    [[nodiscard]] Reals values() const;
    [[nodiscard]] std::vector<int> slots() const;

    std::vector<Output> outputs;
};

/// 1 or 0.
Real is_finite(const Real& value);

/// Entry by entry.
Reals select(const Real& condition, const Reals& unless_zero, const Reals& if_zero);
Reals or_nan(const Real& condition, const Reals& values);

}  // namespace orrery::batch
