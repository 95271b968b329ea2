#pragma once

#include <array>

#include "compute/batch/column_buffer.hpp"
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

/// Points in measurement space, binned into a uniform grid of cells. Cells along the first axis are contiguous. The
/// outermost cells extend to infinity, so that a few outliers do not enlarge all cells.
class SpatialIndex {
public:
    /// If `wraps` is set, the second component is an angle in [−π, π]. `widths` is the size of a typical gate.
    void fill(const std::vector<double>& rows, std::size_t components, bool wraps, const std::array<double, 3>& widths);

    /// Finds the pairs whose squared Mahalanobis distance, which is their cost, is below `limit`.
    void find_pairs(const std::vector<double>& gates, double limit, std::vector<Pair>& pairs) const;

    /// The size of `pairs` on entry is used to estimate the capacity needed.
    void find_pairs_on_device(const batch::ColumnBuffer& gates, std::size_t count, double limit, const Target& target,
                              std::vector<Pair>& pairs) const;

private:
    struct Axis {
        double low = 0, cells_per_unit = 0, last = 0;

        [[nodiscard]] Index cell(double value) const {
            return static_cast<Index>(std::min(std::max(0.0, (value - low) * cells_per_unit), last));
        }
        [[nodiscard]] Index count() const { return static_cast<Index>(last) + 1; }
    };

    void choose_axes(const std::vector<double>& rows, const std::array<double, 3>& widths);

    template <std::size_t m>
    void search(const double* gate, Index number, double turn, double limit, std::vector<Pair>& pairs) const;

    template <std::size_t m>
    void search_all(const std::vector<double>& gates, batch::Field part, double limit, std::vector<Pair>& pairs) const;

    std::size_t components_ = 0;
    bool wraps_ = false;
    std::array<Axis, 3> axes_;
    std::vector<Index> starts_, numbers_, cells_;
    std::vector<double> points_;
};

/// Assigns points to the gates in `pairs`. Minimises the total cost, where a gate without a point costs `cost_limit`.
void associate_pairs(const std::vector<Pair>& pairs, std::size_t points, double cost_limit, bool greedily,
                     std::vector<Index>& point_of);

}  // namespace orrery::tracker
