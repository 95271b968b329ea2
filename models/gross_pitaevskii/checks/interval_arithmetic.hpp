#pragma once

#include <array>
#include <span>
#include <vector>

#include "compute/formula/graph.hpp"

namespace orrery::gp {

struct Range {
    double least = 0, most = 0;

    [[nodiscard]] double width() const { return most - least; }
};

/// Interval arithmetic on graphs that depend only on uniforms. Unlike sampling, it cannot miss a brief feature.
class IntervalEvaluator {
public:
    explicit IntervalEvaluator(std::span<const Real> roots);

    /// A range for each node of the graphs, always in the same order. Valid until the next call.
    const std::vector<Range>& over(std::span<const Range> uniforms);

private:
    struct Step {
        Real node;
        std::array<std::size_t, 4> arguments{};
    };
    std::vector<Step> steps_;
    std::vector<Range> ranges_;
};

}  // namespace orrery::gp
