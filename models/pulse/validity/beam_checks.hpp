#pragma once

#include "models/pulse/setup/setup.hpp"
#include "models/pulse/validity/axis_distribution.hpp"

namespace orrery::pulse {

/// The r.m.s. κ/k at which a paraxial beam's radius is off by 1 %.
constexpr double largest_paraxial_angle = 0.1;

/// The fraction of the energy in the outer tenth of the plane, or of κ, at which a Gaussian beam is off by nearly 1 %.
constexpr double beam_edge_limit = 1e-4;

using Finding = std::optional<Violation>;

/// A beam's energy distribution over position and direction.
struct Beam {
    /// Takes the fraction of the energy at each point and in each mode.
    Beam(const Plane& grid, std::span<const double> in_points, std::span<const double> in_modes);

    /// The fraction of the energy beyond `from` times the largest κ.
    [[nodiscard]] double at_high_kappa(double from = 0.9) const;

    /// Whether its spectrum is resolved except for a slowly decaying tail, as behind a hard aperture.
    [[nodiscard]] bool has_slow_tail() const;

    [[nodiscard]] double mean_square_kappa() const;

    const Plane& plane;
    std::vector<AxisDistribution> positions, directions;  ///< For each axis.
};

/// How a beam's modes move across the plane in some medium.
struct Rays {
    double k = 0;  ///< Wave number of the longest wavelengths that matter.
    double walk_off = 0;
    bool is_uppe = false;

    [[nodiscard]] double slope(double kappa) const;
};

/// Edits that multiply the points along each axis by its factor, and with `widens` also the size.
Fix scaled_grid(const Transverse& transverse, std::array<double, 2> factors, bool widens);

/// A violation for a grid that is too coarse by these factors.
Violation too_coarse(const Transverse& transverse, std::string cause, std::array<double, 2> factors, double size);

/// In the checks below, each message begins with `where`.
Finding unresolved(const Beam& beam, const std::string& where);

/// `rays` are those of the medium, `behind` is the distance travelled in it, and `ahead` the distance still to go. An
/// axis that `is_periodic` has no edge.
struct BeamPath {
    Rays rays;
    double behind = 0, ahead = 0;
    std::array<bool, 2> is_periodic{};
    bool absorbs = true;  ///< Whether the absorber acts, if there is one.
};
Finding reaches_boundary(const Beam& beam, const BeamPath& path, const std::string& where);

/// How far the beam can go before it could reach the boundary and leave it again between two checks.
double safe_distance(const Beam& beam, const BeamPath& path);

Finding not_paraxial(const Beam& beam, double k, const std::string& where);

/// Reports walk-off that a radial grid ignores, at `fraction` of a crystal's length.
Finding walks_off(const Beam& beam, const Element& element, double fraction, const std::string& where);

}  // namespace orrery::pulse
