#pragma once

#include "models/pulse/equation.hpp"

namespace orrery::pulse {

/// A part of an element that is integrated without stopping: up to the next saved row or breakpoint.
struct Segment {
    double from, to, sign;
    bool is_whole_row;

    /// Whether it only spans a discontinuity.
    [[nodiscard]] bool is_jump() const { return to - from < 1e-9; }
};

/// Positions at which steps must end: between a poled crystal's domains, on both sides of a jump in a formula of z, and
/// inside any narrow feature that a step could skip.
class Breakpoints {
public:
    explicit Breakpoints(const Equation& equation);

    /// The segment that begins at `from`, in the row from `start` to `end`.
    [[nodiscard]] Segment segment_from(double from, double start, double end) const;

private:
    void add_for(const Profiles& profiles);

    const Element& element_;
    std::vector<double> positions_;  ///< Ascending. Domain boundaries are computed instead of stored.
};

}  // namespace orrery::pulse
