#pragma once

#include "app/views/layer_source.hpp"

namespace orrery {

/// Whether the points increase in equal steps.
bool is_even(const std::vector<double>& points);

/// Resamples a grid along one axis, to fewer or more points, without losing peaks or dips.
class Resampler {
public:
    /// `points` may be in any order, and non-finite ones are dropped. `centres` must increase. Throws InputError if no
    /// point is finite.
    Resampler(const std::vector<double>& points, const std::vector<double>& centres);

    /// Each centre gets the value of the nearest point, unless its cell holds an extremum that neither neighbouring
    /// cell exceeds, which it then gets instead. Phases have no extrema. `stride` is the distance between values along
    /// this axis: 1 for x.
    [[nodiscard]] Series of(const Series& series, std::size_t stride) const;

private:
    struct Cell {
        std::size_t first, end;  ///< The cell's points in `order_`; may be empty.
        std::size_t nearest;
    };

    [[nodiscard]] std::vector<double> nearest_of(const std::vector<double>& values, std::size_t stride) const;
    void restore_extremes(const double* values, double* shown, std::size_t stride) const;

    std::size_t points_;
    std::vector<std::size_t> order_;
    std::vector<Cell> cells_;
    bool drops_points_ = false;
};

/// `count` centres of equal cells between two ends.
std::vector<double> cell_centres(double low, double high, std::size_t count);

}  // namespace orrery
