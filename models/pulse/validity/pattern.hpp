#pragma once

#include "models/pulse/validity/beam_checks.hpp"

namespace orrery::pulse {

/// Compares a formula over the plane (a pulse's `beam`, or a filter) with its samples on the grid.
class Pattern {
public:
    Pattern(const Plane& plane, const Source& source);

    /// For a filter at this wavelength. `illumination` is the incident energy at each point.
    Pattern(const Plane& plane, const ThinElement& thin, double wavelength, std::vector<double> illumination);

    /// Whether it is periodic across the grid's edge; on a radial grid, whether it is flat there.
    [[nodiscard]] bool is_periodic_along(std::size_t axis) const;

    /// Reports spatial frequencies that the grid cannot resolve. `tilt` is the incident beam's mean κ.
    [[nodiscard]] Finding aliased(std::array<double, 2> tilt, const std::string& where) const;

    /// Reports hard edges that sampling displaces too much.
    [[nodiscard]] Finding displaced_edges(const std::string& where) const;

    /// The factor on the number of points along each axis that would resolve it.
    [[nodiscard]] std::array<double, 2> refinement() const;

private:
    /// Local wave numbers in units of the grid's largest, each with its fraction of the transmitted energy.
    struct Waves {
        std::vector<std::pair<double, double>> sizes;  ///< Ascending.
        double mean = 0;                               ///< The mean phase gradient.
        double steepness = 0;                          ///< The r.m.s. of |f′/f|.

        [[nodiscard]] double quantile(double fraction) const;
    };

    [[nodiscard]] Waves waves_along(std::size_t axis) const;

    /// The number of extrema of the real part per grid spacing. It measures the same for gratings with jumps or kinks.
    [[nodiscard]] double turns_along(std::size_t axis) const;

    /// The formula at these points, shifted by `shift` grid spacings.
    [[nodiscard]] Numbers at(const std::vector<std::size_t>& points, std::array<double, 2> shift) const;

    /// An even sample of at most `most` illuminated points.
    [[nodiscard]] std::vector<std::size_t> illuminated_points(std::size_t most) const;

    const Plane& plane_;
    std::function<Numbers(std::vector<std::vector<double>>)> values_;  ///< From x, y and r.
    std::vector<double> illumination_;
};

}  // namespace orrery::pulse
