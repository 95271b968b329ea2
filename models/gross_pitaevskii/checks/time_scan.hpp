#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// Finds when and how fast the time-dependent terms of a real stage change. It uses interval arithmetic, so it cannot
/// miss a brief kick.
class TimeScan {
public:
    TimeScan(const Setup& setup, const Stage& stage);

    /// The longest step that resolves the terms, apart from brief events.
    [[nodiscard]] double longest_step() const { return longest_step_; }

    /// The times within the stage, in order, at which steps of this length must be subdivided to resolve those events.
    [[nodiscard]] std::vector<double> divisions(double step) const;

    /// An interval in which no subexpression changes by more than an eighth of its range, or the instant of a jump.
    struct Interval {
        double start, end;
        bool is_jump;
        bool is_busy;  ///< Its length is a time scale of the terms, and not just the time until a jump.

        [[nodiscard]] double length() const { return end - start; }
    };

private:
    std::vector<Interval> intervals_;
    double longest_step_ = HUGE_VAL;
};

}  // namespace orrery::gp
