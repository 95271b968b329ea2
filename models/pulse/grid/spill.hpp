#pragma once

#include "models/pulse/equation.hpp"
#include "models/pulse/grid/breach.hpp"

namespace orrery::pulse {

/// What a linear system multiplies the light of each frequency by.
struct Transfer {
    std::function<Numbers(std::size_t component, const std::vector<double>& omegas)> at;
    std::vector<double> rows;       ///< The ω of its tables, between which it is smooth.
    std::vector<double> landmarks;  ///< Those of its formulas, at which it may change over any width.
};

/// Of an element up to `share` of its length, on the axis and in its own axes. If it takes steps, only of its losses.
Transfer transfer_of(const Element& element, double share, const TimeGrid& grid);

/// The most of the power that its linear part passes up to there, for each mode. Empty if that is all of it.
std::vector<double> power_passed(const Element& element, double share, const TimeGrid& grid);

/// What a periodic window does to the output of a linear system, in shares of that output's energy.
struct Spill {
    /// `field` has lines of samples, one for each component.
    Spill(const Numbers& field, const TimeGrid& grid, const Transfer& transfer);

    /// As `Breach::size`, where light with a share of `background` fills the window anyway.
    [[nodiscard]] double size(double background) const;

    /// The share that a sharp edge of the spectrum has spread over all of the window.
    [[nodiscard]] double tails() const { return jumps / 6; }

    double passed = 0;   ///< The output's energy over the input's.
    double wrapped = 0;  ///< Lies beyond the window, however far.
    double at_edge = 0;
    double unseen = 0;     ///< Is changed by features that fall between the bins.
    double jumps = 0;      ///< Is in the bins that a sharp edge runs through.
    double misplaced = 0;  ///< Is gained or lost as those bins count for one side alone.
};

/// Nothing if the spill is within `limit`. Otherwise with the growth of the window that brings it there.
std::optional<Breach> breach_by(const Spill& spill, Numbers field, TimeGrid grid, const Transfer& transfer,
                                double background, double limit);

}  // namespace orrery::pulse
