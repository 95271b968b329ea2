#pragma once

#include "models/pulse/equation.hpp"

namespace orrery::pulse {

/// A part of an element that steps cross without a stop: up to the next row, or the next wall.
struct Segment {
    double from, to, sign;
    bool is_whole_row;

    /// Whether it only leads from one side of a jump to the other.
    [[nodiscard]] bool is_jump() const { return to - from < 1e-9; }
};

/// Where the steps of an element must end: between a crystal's domains, on both sides of a jump in a formula of z, and
/// within any feature of one that they could pass over.
class Breakpoints {
public:
    explicit Breakpoints(const Equation& equation);

    /// That which begins at `from`, in the row from `start` to `end`.
    [[nodiscard]] Segment segment_from(double from, double start, double end) const;

private:
    void add_for(const Profiles& profiles);

    const Element& element_;
    std::vector<double> places_;  ///< Rising. Those of domains follow from their number.
};

}  // namespace orrery::pulse
