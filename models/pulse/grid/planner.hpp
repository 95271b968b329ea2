#pragma once

#include "models/pulse/grid/breach.hpp"
#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// A time grid, and how the planner came to it.
class GridPlan {
public:
    /// The estimate, or what `widened` made of it.
    GridPlan(const Setup& setup, std::vector<double> revision);

    [[nodiscard]] const TimeGrid& grid() const { return grid_; }
    [[nodiscard]] const std::vector<double>& revision() const { return revision_; }
    [[nodiscard]] bool is_open() const { return (!setup_.points || !setup_.window) && grid_.points > 1; }

    /// Whether a wider grid holds all that this one does. With fixed points one axis grows at the cost of the other.
    [[nodiscard]] bool grows() const { return !setup_.points; }
    [[nodiscard]] std::vector<std::string> notes() const;

    [[nodiscard]] bool may_widen(Axis axis) const { return next_grid(axis, 2).has_value(); }

    /// The share at an edge from which to widen the grid, or else to stop.
    [[nodiscard]] double limit(Axis axis) const { return grows() && may_widen(axis) ? planned_share : notable_share; }

    /// Where a run is, and how far its light has reached: from T = 0, and from the grid's centre.
    struct Progress {
        double z;
        std::array<double, 2> extent;  ///< By `Axis`.
    };

    /// The revision for a grid that `may_widen`. The run goes on from where it is, or without that starts again.
    [[nodiscard]] std::vector<double> widened(Axis axis, double growth, const std::optional<Progress>& progress) const;

    /// For one that may not.
    [[nodiscard]] Violation violation(const Breach& breach) const;

private:
    struct Change {
        TimeGrid from, to;
        Axis axis;
        double z;  ///< Negative for a new start.
    };

    [[nodiscard]] std::optional<TimeGrid> next_grid(Axis axis, double growth) const;
    [[nodiscard]] std::optional<TimeGrid> traded(Axis axis, const Progress& progress) const;

    const Setup& setup_;
    std::vector<double> revision_;
    TimeGrid grid_;
    std::vector<Change> changes_;
    double needed_points_ = 0;  ///< By the estimate.
};

}  // namespace orrery::pulse
