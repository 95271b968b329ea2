#pragma once

#include <array>

#include "compute/batch/column_buffer.hpp"
#include "models/assignment/cost_table.hpp"

namespace orrery::tracker {

using assignment::Index, assignment::nobody;

/// A gate, as a row of numbers for m components: its centre, the half widths of the box around it, and the lower
/// triangle of U⁻¹, for S = U U'.
constexpr std::size_t gate_columns(std::size_t m) {
    return 2 * m + m * (m + 1) / 2;
}

/// A point within a gate. Lists of them are in order of gate, and then of point.
struct Pair {
    Index gate, point;
    double cost;
};

/// Points in measurement space, sorted into cells, those along the first axis side by side. The outermost cells reach
/// to infinity, so that a few stray points do not make all cells large.
class Grid {
public:
    /// With `wraps`, the second component is an angle in [−π, π]. `widths` are those of a typical gate's box.
    void fill(const std::vector<double>& rows, std::size_t components, bool wraps, const std::array<double, 3>& widths);

    /// Those with d² below the limit, which is their cost.
    void find_pairs(const std::vector<double>& gates, double limit, std::vector<Pair>& pairs) const;

    /// The number of `pairs` on entry is its guess of how many it will find.
    void find_pairs_on_device(const batch::ColumnBuffer& gates, std::size_t count, double limit, const Target& target,
                              std::vector<Pair>& pairs) const;

private:
    struct Axis {
        double low = 0, cells_a_unit = 0, last = 0;

        [[nodiscard]] Index cell(double value) const {
            return static_cast<Index>(std::min(std::max(0.0, (value - low) * cells_a_unit), last));
        }
        [[nodiscard]] Index count() const { return static_cast<Index>(last) + 1; }
    };

    void lay_axes(const std::vector<double>& rows, const std::array<double, 3>& widths);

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

/// For each gate of `pairs`, sets its point: those of the least sum of costs, plus `worth` for each gate without one.
void pair_off(const std::vector<Pair>& pairs, std::size_t points, double worth, bool greedily,
              std::vector<Index>& point_of);

}  // namespace orrery::tracker
