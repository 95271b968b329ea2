#pragma once

#include "models/pulse/validity/beam_checks.hpp"

namespace orrery::pulse {

/// A formula over the plane, as of a pulse's `beam` or of a filter, compared with its samples there.
class Pattern {
public:
    Pattern(const Plane& plane, const Source& source);

    /// Under light of this wavelength, with these shares of its energy in each point.
    Pattern(const Plane& plane, const ThinElement& thin, double wavelength, std::vector<double> lighting);

    /// Whether it goes on across the edge as it begins at the other side; on a radial grid, whether it is level there.
    [[nodiscard]] bool is_seamless(std::size_t axis) const;

    /// Of waves that are too short for the grid. `tilt` is the mean κ that the light has already.
    [[nodiscard]] Finding aliased(std::array<double, 2> tilt, const std::string& where) const;

    /// Of hard edges, which the grid moves to between its points.
    [[nodiscard]] Finding misdrawn(const std::string& where) const;

    /// How many times the points along each axis would resolve it.
    [[nodiscard]] std::array<double, 2> refinement() const;

private:
    /// Local wave numbers in units of the grid's largest, each with its share of the light that comes out.
    struct Waves {
        std::vector<std::pair<double, double>> sizes;  ///< Rising.
        double mean = 0;                               ///< Of the phase's slope.
        double steepness = 0;                          ///< The r.m.s. of |f′/f|.

        [[nodiscard]] double quantile(double share) const;
    };

    [[nodiscard]] Waves waves_along(std::size_t axis) const;

    /// How often the real part turns round from one point to the next, which is the same measure for a grating that
    /// has jumps or kinks.
    [[nodiscard]] double turns_along(std::size_t axis) const;

    /// At these points, moved by so many spacings.
    [[nodiscard]] Numbers at(const std::vector<std::size_t>& points, std::array<double, 2> shift) const;

    /// At most so many of the points that have light, spread evenly.
    [[nodiscard]] std::vector<std::size_t> lit_points(std::size_t most) const;

    const Plane& plane_;
    std::function<Numbers(std::vector<std::vector<double>>)> values_;  ///< From x, y and r.
    std::vector<double> lighting_;
};

}  // namespace orrery::pulse
