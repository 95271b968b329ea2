#pragma once

#include <optional>

#include "app/study/fit/least_squares.hpp"

namespace orrery {

/// A sample of the cost all over the bounds, whose lowest points are where further descents start. It is the same in
/// every run. Where a bound is missing, it reaches to a third of the start, or to three times the start.
class Survey {
public:
    explicit Survey(const std::vector<Unknown>& unknowns);

    /// The points that would double it; none once it is fine enough to show each valley, or as large as it may be.
    [[nodiscard]] std::vector<Numbers> next_points() const;

    /// Of those points, infinite where there is none.
    void add_costs(const Numbers& costs);

    /// The lowest point that has no lower neighbour, and near which no descent has started or ended.
    std::optional<Numbers> take_start();

    /// A descent has ended there.
    void mark(const Numbers& values);

    [[nodiscard]] std::size_t size() const { return costs_.size(); }

private:
    /// One side of the unit cube, in which the points lie evenly.
    struct Side {
        double low, high;

        [[nodiscard]] double share_at(double value) const;
        [[nodiscard]] double value_at(double share) const;
    };

    [[nodiscard]] Numbers shares_of(std::size_t point) const;
    [[nodiscard]] Numbers values_of(std::size_t point) const;

    std::vector<Side> sides_;
    Numbers strides_, costs_;
    std::vector<Numbers> marks_;  ///< In the unit cube.

    /// The points that have no lower neighbour, the lowest first, each with the distance to its nearest neighbour.
    std::vector<std::pair<std::size_t, double>> valleys_;
};

}  // namespace orrery
