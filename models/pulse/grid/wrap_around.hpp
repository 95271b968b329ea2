#pragma once

#include "models/pulse/equation.hpp"
#include "models/pulse/grid/grid_overflow.hpp"

namespace orrery::pulse {

/// The transfer function of a linear system.
struct Transfer {
    std::function<Numbers(std::size_t component, const std::vector<double>& omegas)> at;
    std::vector<double> rows;            ///< The ω of its tables' rows; it is smooth between them.
    std::vector<double> feature_omegas;  ///< The ω at which its formulas may change abruptly.
};

/// For an element up to `fraction` of its length, on axis and in its own polarisation axes. For an element
/// that takes steps, only its loss.
Transfer transfer_of(const Element& element, double fraction, const TimeGrid& grid);

/// An upper bound on the linear power transmission up to there, for each mode. Empty if it is 1.
std::vector<double> power_passed(const Element& element, double fraction, const TimeGrid& grid);

/// The errors that a periodic window causes in a linear system's output, as fractions of the output energy.
struct WrapAround {
    /// `field` has lines of samples, one for each component.
    WrapAround(const Numbers& field, const TimeGrid& grid, const Transfer& transfer);

    /// As `GridOverflow::size`, given that the fraction `background` fills the window anyway.
    [[nodiscard]] double size(double background) const;

    /// The fraction that a sharp spectral edge has spread over the whole window.
    [[nodiscard]] double tails() const { return jumps / 6; }

    double passed = 0;   ///< Output energy / input energy.
    double wrapped = 0;  ///< Lies outside the window, at any distance.
    double at_edge = 0;
    double unseen = 0;     ///< Is changed by features that fall between the bins.
    double jumps = 0;      ///< Is in the bins that a sharp edge runs through.
    double misplaced = 0;  ///< Is gained or lost because such a bin samples only one side of the edge.
};

/// Nothing if the error is within `limit`. Otherwise includes the growth of the window that would fix it.
std::optional<GridOverflow> overflow_from(const WrapAround& wrap_around, Numbers field, TimeGrid grid,
                                          const Transfer& transfer, double background, double limit);

}  // namespace orrery::pulse
