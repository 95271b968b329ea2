#pragma once

#include <cmath>

#include "models/filter/trajectory_group.hpp"

namespace orrery::filter {

/// Totals over all steps and trajectories: the sum of the NIS, their count, and their degrees of freedom.
struct Innovations {
    double nis = 0, count = 0, degrees = 0;
};

/// Checks the statistics of the trajectories, and restarts the run, stops it, or reports on it. The decision depends
/// only on the first trajectory at fault, not on how trajectories are grouped.
class Diagnostics {
public:
    Diagnostics(const Setup& setup, const Columns& columns, Precision precision, Sink& sink);

    void visit(Archive& state) { state(totals_); }

    /// Called after `steps` steps. Throws StartAgain to get more particles or the square-root form.
    void restart_if_needed(const TrajectoryGroup& group, std::size_t steps) const;

    /// Call once the group's results are written, after `steps` steps.
    void add_group(const TrajectoryGroup& group, std::size_t steps);

    /// Returns whether it has warned.
    bool check_consistency(const Innovations& innovations);

    /// Throws RunError if every trajectory has failed.
    void conclude(const Innovations& innovations);

private:
    /// The status of one trajectory.
    struct Status {
        std::optional<std::size_t> failed_step;
        bool loses_precision = false;
        double effective_particles = 0;
    };
    [[nodiscard]] Status status_of(const TrajectoryGroup& group, std::size_t trajectory, std::size_t steps) const;

    [[nodiscard]] Violation divergence(std::size_t trajectory, std::size_t step) const;
    [[nodiscard]] Violation collapse(std::size_t trajectory, double effective) const;
    [[nodiscard]] Violation rounding(std::size_t trajectory) const;

    struct Totals {
        double rejected = 0, failed = 0, rounded = 0, least_effective = HUGE_VAL;
    };

    const Setup& setup_;
    const Columns& columns_;
    Precision precision_;
    Sink& sink_;
    Totals totals_;
};

}  // namespace orrery::filter
