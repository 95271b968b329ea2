#pragma once

#include <optional>

#include "app/study/fit/least_squares.hpp"

namespace orrery {

/// Samples the cost within the bounds, to find starting points for further descents. The sample is deterministic. A
/// missing bound is replaced with a third of the start, or three times the start.
class StartSampler {
public:
    explicit StartSampler(const std::vector<Unknown>& unknowns);

    /// The points that double the sample. Empty once it resolves every local minimum or has reached its maximum size.
    [[nodiscard]] std::vector<Numbers> next_points() const;

    /// The costs of `next_points`, infinite where the model fails.
    void add_costs(const Numbers& costs);

    /// The lowest local minimum of the sample near which no descent has started or ended.
    std::optional<Numbers> take_start();

    /// Records where a descent ended.
    void mark(const Numbers& values);

    [[nodiscard]] std::size_t size() const { return costs_.size(); }

private:
    /// Maps one unknown to a side of the unit cube, in which the points are evenly distributed.
    struct Side {
        double low, high;

        [[nodiscard]] double fraction_at(double value) const;
        [[nodiscard]] double value_at(double share) const;
    };

    [[nodiscard]] Numbers fractions_of(std::size_t point) const;
    [[nodiscard]] Numbers values_of(std::size_t point) const;

    std::vector<Side> sides_;
    Numbers strides_, costs_;
    std::vector<Numbers> marks_;  ///< In the unit cube.

    /// The points with no lower neighbour, lowest first, each with the distance to its nearest neighbour.
    std::vector<std::pair<std::size_t, double>> local_minima_;
};

}  // namespace orrery
