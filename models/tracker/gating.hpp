#pragma once

#include <array>

#include "compute/batch/routine.hpp"
#include "models/assignment/cost_table.hpp"

namespace orrery::tracker {

using assignment::Index, assignment::no_index;

/// A gate for m components is one row: its centre, the half widths of its bounding box, and the lower triangle of U⁻¹,
/// where S = U U'.
constexpr std::size_t gate_columns(std::size_t m) {
    return 2 * m + m * (m + 1) / 2;
}

/// A point inside a gate. Lists of pairs are sorted by gate, then by point.
struct Pair {
    Index gate, point;
    double cost;
};

/// One axis of a uniform grid of cells in measurement space. The outermost cells extend to infinity, so that a few
/// outliers do not enlarge all cells.
struct CellAxis {
    double low = 0, cells_per_unit = 0, last = 0;

    [[nodiscard]] Index cell(double value) const {
        return static_cast<Index>(std::min(std::max(0.0, (value - low) * cells_per_unit), last));
    }
    [[nodiscard]] Index count() const { return static_cast<Index>(last) + 1; }
};

using CellAxes = std::array<CellAxis, 3>;

/// Chooses cells from a sample of the `count` points; `point(k)` has the components of one. `widths` is the size of a
/// typical gate, or 0 if that is not known.
CellAxes choose_cells(std::size_t count, std::size_t components, const std::array<double, 3>& widths,
                      const std::function<const double*(std::size_t)>& point);

/// Points binned into cells. Cells along the first axis are contiguous.
class SpatialIndex {
public:
    /// If `wraps` is set, the second component is an angle in [−π, π].
    void fill(const std::vector<double>& rows, std::size_t components, bool wraps, const std::array<double, 3>& widths);

    /// Finds the pairs whose squared Mahalanobis distance, which is their cost, is below `limit`.
    void find_pairs(std::span<const double> gates, double limit, std::vector<Pair>& pairs) const;

private:
    template <std::size_t m>
    void search(const double* gate, Index number, double turn, double limit, std::vector<Pair>& pairs) const;

    template <std::size_t m>
    void search_all(std::span<const double> gates, batch::Field part, double limit, std::vector<Pair>& pairs) const;

    std::size_t components_ = 0;
    bool wraps_ = false;
    CellAxes axes_;
    std::vector<Index> starts_, numbers_, cells_;
    std::vector<double> points_;
};

/// Assigns points to the gates in `pairs`. Minimises the total cost, where a gate without a point costs `cost_limit`.
void associate_pairs(const std::vector<Pair>& pairs, std::size_t points, double cost_limit, bool greedily,
                     std::vector<Index>& point_of);

}  // namespace orrery::tracker
