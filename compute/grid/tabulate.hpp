#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compute/grid/backend.hpp"

/// Graphs of the point alone, evaluated by the host in float64, with SIMD and threads.
namespace orrery {

/// One loop of a nest over a grid. A point's index along an axis is the sum of `counter * step` over that axis's
/// loops, or the last index where that is past the end.
struct Loop {
    std::size_t axis, count, step = 1;
};

/// The loops, innermost first, that visit each point along the axes in `dependence` once, in the usual order.
std::vector<Loop> loops_over(const GridLayout& layout, Dependence dependence);

std::size_t turns_of(std::span<const Loop> loops);

/// Writes each output for each turn of the loops, from `first_turn` on, to its destination, rounded to `precision`.
/// A layout without plans has its modes in the usual order.
void tabulate(std::span<const Real> outputs, const GridLayout& layout, std::span<const Loop> loops, Precision precision,
              std::span<std::byte* const> destinations, std::size_t first_turn = 0, std::size_t most_turns = SIZE_MAX);

/// Graphs of the point, as graphs of their largest parts that depend on one axis alone.
struct AxisFactors {
    explicit AxisFactors(std::span<const Real> graphs);

    std::vector<Real> factors;
    std::vector<Real> outputs;  ///< With `uniform(k)` for factor k.
};

/// What a graph does over a whole grid.
struct Survey {
    double least, most, sum;
    std::optional<std::array<std::size_t, 3>> not_finite_at;  ///< The first such point.
};

std::vector<Survey> survey(std::span<const Real> outputs, const std::vector<std::size_t>& points);

}  // namespace orrery
