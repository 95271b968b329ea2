#pragma once

#include "models/pulse/grid/grid_overflow.hpp"
#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// A time grid, and the history of the planner's changes.
class GridPlan {
public:
    /// The initial estimate, with the changes in `revision`, which comes from `widened`.
    GridPlan(const Setup& setup, std::vector<double> revision);

    [[nodiscard]] const TimeGrid& grid() const { return grid_; }
    [[nodiscard]] const std::vector<double>& revision() const { return revision_; }
    [[nodiscard]] bool is_open() const { return (!setup_.points || !setup_.window) && grid_.points > 1; }

    /// Whether the number of points may grow. If it is fixed, one axis grows at the cost of the other.
    [[nodiscard]] bool grows() const { return !setup_.points; }
    [[nodiscard]] std::vector<std::string> notes() const;

    [[nodiscard]] bool may_widen(Axis axis) const { return next_grid(axis, 2).has_value(); }

    /// The fraction of the energy at an edge at which the grid is widened, or else the run stops.
    [[nodiscard]] double limit(Axis axis) const {
        return grows() && may_widen(axis) ? edge_growth_fraction : edge_stop_fraction;
    }

    /// A run's position, and the field's extent so far: from T = 0, and from the grid's centre frequency.
    struct Progress {
        double z;
        std::array<double, 2> extent;  ///< By `Axis`.
    };

    /// The next revision; requires `may_widen`. The run continues from `progress`, or restarts if there is none.
    [[nodiscard]] std::vector<double> widened(Axis axis, double growth, const std::optional<Progress>& progress) const;

    /// The failed check to report when the grid cannot be widened.
    [[nodiscard]] Violation violation(const GridOverflow& overflow) const;

private:
    struct Change {
        TimeGrid from, to;
        Axis axis;
        double z;  ///< Negative for a restart.
    };

    [[nodiscard]] std::optional<TimeGrid> next_grid(Axis axis, double growth) const;
    [[nodiscard]] std::optional<TimeGrid> traded(Axis axis, const Progress& progress) const;

    const Setup& setup_;
    std::vector<double> revision_;
    TimeGrid grid_;
    std::vector<Change> changes_;
    double needed_points_ = 0;  ///< According to the initial estimate.
};

}  // namespace orrery::pulse
