#pragma once

#include "models/pulse/inspector.hpp"

namespace orrery::pulse {

/// A time grid, and how the planner came to it.
class GridPlan {
public:
    /// The estimate, or what a `StartAgain` made of it.
    GridPlan(const Setup& setup, std::vector<double> revision);

    [[nodiscard]] const TimeGrid& grid() const { return grid_; }
    [[nodiscard]] const std::vector<double>& revision() const { return revision_; }
    [[nodiscard]] bool is_open() const { return (!setup_.points || !setup_.window) && grid_.points > 1; }
    [[nodiscard]] std::vector<std::string> notes() const;

    /// Of one run: what it has learnt about each window.
    struct Watch {
        bool is_compared = false, is_hopeless = false;
    };
    using Watches = std::array<Watch, 2>;

    /// Throws StartAgain if a larger grid would take this light from its edges. `moment` rises as the run goes on.
    /// Returns the fractions from which to warn: less where the planner has given up.
    Edges review(Edges found, double moment, Watches& watches) const;

private:
    struct Restart {
        double is_of_time, fraction, moment;
    };

    [[nodiscard]] std::vector<Restart> restarts() const;
    [[nodiscard]] TimeGrid widened(TimeGrid grid, bool in_time) const;
    [[nodiscard]] bool may_widen(bool in_time) const;

    const Setup& setup_;
    std::vector<double> revision_;
    TimeGrid estimate_, grid_;
};

}  // namespace orrery::pulse
