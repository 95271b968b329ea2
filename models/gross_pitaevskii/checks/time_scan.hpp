#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// How fast a real stage's formulas of t change, and where. No kick is too brief for it, since it uses bounds and not
/// samples.
class TimeScan {
public:
    TimeScan(const Setup& setup, const Stage& stage);

    /// The longest step that follows the formulas, but for brief events.
    [[nodiscard]] double longest_step() const { return longest_step_; }

    /// The times within the stage, in order, at which steps of this length must be divided to follow those too.
    [[nodiscard]] std::vector<double> divisions(double step) const;

    /// A time in which no part of any formula covers more than an eighth of its range; or the instant of a jump.
    struct Interval {
        double start, end;
        bool is_jump;
        bool is_busy;  ///< Its length is that over which something changes, and not only the time to a jump.

        [[nodiscard]] double length() const { return end - start; }
    };

private:
    std::vector<Interval> intervals_;
    double longest_step_ = HUGE_VAL;
};

}  // namespace orrery::gp
