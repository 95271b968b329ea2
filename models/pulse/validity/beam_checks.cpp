#include "models/pulse/validity/beam_checks.hpp"

#include <fmt/format.h>

#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// Rays that carry less than this fraction of the energy cannot trigger the edge check.
constexpr double stray = beam_edge_limit / 2;

std::string size_key(const Transverse& transverse) {
    return transverse.geometry == Geometry::radial ? "setup.transverse.radius" : "setup.transverse.width";
}

/// As in "`transverse.points` = 256".
std::string describe(const Fix& fix) {
    std::string text;
    for (const Edit& edit : fix)
        text += fmt::format("{}`{}` = {}", text.empty() ? "" : " and ", edit.key.substr(edit.key.find('.') + 1),
                            edit.value);
    return text;
}

/// The parabolic ramp along one axis.
struct Absorber {
    double strength, thickness;
    const Rays& rays;

    /// The fraction of the power that reaches the boundary and returns.
    [[nodiscard]] double passes(double kappa) const {
        return strength == 0 ? 1 : std::exp(-2 * strength * thickness / (3 * rays.slope(kappa)));
    }

    /// The fraction that the ramp itself reflects: all of it, if the ramp is shorter than a transverse wavelength.
    [[nodiscard]] double reflects(double kappa) const {
        return strength == 0 ? 0 : 1 / squared(1 + 8 * squared(kappa * kappa * thickness) / (rays.k * strength));
    }
};

Absorber absorber_of(const Plane& plane, std::size_t axis, const BeamPath& path) {
    return {path.absorbs ? plane.absorber : 0, plane.absorber_width * plane.to_boundary(axis), path.rays};
}

/// The fraction that returns, of the energy that reaches the absorber from the centre within `distance`.
double returned(const Beam& beam, std::size_t axis, const Absorber& absorber, double distance, bool with_boundary) {
    const double clear = beam.plane.to_boundary(axis) - absorber.thickness;
    return beam.directions[axis].mean([&](double kappa) {
        const bool arrives = absorber.rays.slope(kappa) * distance > clear;
        return (arrives ? absorber.reflects(kappa) : 0) + (with_boundary ? absorber.passes(kappa) : 0);
    });
}

/// The absorber strength that returns the least energy, if that is small enough.
std::optional<double> best_absorber(const Beam& beam, const BeamPath& path) {
    std::optional<double> best;
    double least = stray;
    for (int step = -12; step <= 36; ++step) {
        const double strength = rounded_up(std::pow(10.0, step / 4.0));
        double back = 0;
        for (std::size_t axis = 0; axis < beam.plane.axes(); ++axis) {
            Absorber absorber = absorber_of(beam.plane, axis, path);
            absorber.strength = strength;
            back += returned(beam, axis, absorber, path.behind + path.ahead, true);
        }
        if (back < least / 2) std::tie(best, least) = std::pair(strength, back);
    }
    return best;
}

/// The factors that make the grid wide enough for straight rays.
std::array<double, 2> widening(const Beam& beam, const BeamPath& path) {
    const Plane& plane = beam.plane;
    std::array<double, 2> factors{1, 1};
    for (std::size_t axis = 0; axis < plane.axes(); ++axis) {
        const AxisDistribution& positions = beam.positions[axis];
        const double slope = path.rays.slope(beam.directions[axis].reach(stray / 2));
        // If the grid cuts off the input, assume that it extends as far as a Gaussian of the same width.
        const double unseen = path.behind > 0 ? slope * path.behind
                                              : 5 * std::sqrt(positions.mean(squared) * as_real(plane.axes()) / 2),
                     now = positions.at_edge() > stray ? std::max(1.3 * plane.to_boundary(axis), unseen)
                                                       : positions.reach(stray);
        const double clear = plane.absorber > 0 ? std::clamp(1 - plane.absorber_width, 0.5, 0.9) : 0.9;
        if (!path.is_periodic[axis])
            factors[axis] = power_of_two_from((now + slope * path.ahead) / (clear * plane.to_boundary(axis)));
    }
    return factors == std::array{1.0, 1.0} ? std::array{2.0, 2.0} : factors;
}

Violation boundary_violation(const Beam& beam, const BeamPath& path, std::string cause, double size) {
    const Plane& plane = beam.plane;
    // Suggest an absorber if the beam has a slow tail or the grid would be very large; otherwise a wider grid.
    constexpr double max_points = 2048;
    const std::array<double, 2> factors = widening(beam, path);
    const bool is_large = std::max(factors[0] * as_real(plane.columns), factors[1] * as_real(plane.rows)) > max_points,
               has_tail = beam.has_slow_tail() && beam.at_high_kappa() > beam_edge_limit / 10;
    const std::optional<double> strength =
        path.absorbs && (plane.absorber > 0 || has_tail || is_large) ? best_absorber(beam, path) : std::nullopt;
    const Fix fix =
        strength ? Fix{number_edit("setup.transverse.absorber", *strength)} : scaled_grid(plane, factors, true);
    return {
        Check::edge,
        fix[0].key,
        std::move(cause),
        fmt::format(
            "Set {}{}.", describe(fix),
            plane.absorber > 0 || strength || !path.absorbs ? "" : ", or absorb that light with `transverse.absorber`"),
        fix,
        size};
}

}  // namespace

Beam::Beam(const Plane& grid, std::span<const double> in_points, std::span<const double> in_modes) : plane(grid) {
    for (std::size_t axis = 0; axis < plane.axes(); ++axis) {
        positions.emplace_back(plane, axis, AxisDistribution::Over::positions, in_points);
        directions.emplace_back(plane, axis, AxisDistribution::Over::directions, in_modes);
    }
}

double Beam::at_high_kappa(double from) const {
    double sum = 0;
    for (const AxisDistribution& distribution : directions) sum += distribution.beyond(from);
    return sum;
}

bool Beam::has_slow_tail() const {
    // The values for an aperture with a radius of about 15 points.
    constexpr double max_at_high_kappa = 3e-3, max_in_outer_half = 0.03;
    return at_high_kappa() < max_at_high_kappa &&
           std::ranges::all_of(
               directions,
               [](const AxisDistribution& distribution) { return distribution.beyond(0.45) < max_in_outer_half; });
}

double Beam::mean_square_kappa() const {
    double sum = 0;
    for (const AxisDistribution& distribution : directions) sum += distribution.mean(squared);
    return sum;
}

double Rays::slope(double kappa) const {
    const double sine = std::min(kappa / k, 0.95);
    return (is_uppe ? sine / std::sqrt(1 - sine * sine) : kappa / k) + walk_off;
}

Fix scaled_grid(const Transverse& transverse, std::array<double, 2> factors, bool widens) {
    std::vector<std::size_t> counts;
    std::vector<double> sizes;
    for (std::size_t axis = 0; axis < transverse.axes(); ++axis) {
        counts.push_back(static_cast<std::size_t>(std::min(factors[axis], 1e6)) * transverse.count(axis));
        sizes.push_back(factors[axis] * transverse.size(axis));
    }
    const char* points = "setup.transverse.points";
    Fix fix{counts.front() == counts.back() ? count_edit(points, counts[0]) : counts_edit(points, counts)};
    if (widens)
        fix.insert(fix.begin(), sizes.front() == sizes.back() ? number_edit(size_key(transverse), sizes[0])
                                                              : numbers_edit(size_key(transverse), sizes));
    return fix;
}

Violation too_coarse(const Transverse& transverse, std::string cause, std::array<double, 2> factors, double size) {
    for (double& factor : factors) factor = power_of_two_from(factor);
    if (factors == std::array{1.0, 1.0}) factors = {2, 2};
    const Fix fix = scaled_grid(transverse, factors, false);
    return {Check::resolution, fix[0].key, std::move(cause), fmt::format("Set {}.", describe(fix)), fix, size};
}

Finding unresolved(const Beam& beam, const std::string& where) {
    const double fraction = beam.at_high_kappa();
    if (fraction <= beam_edge_limit || beam.has_slow_tail()) return std::nullopt;
    std::array<double, 2> factors{1, 1};
    for (std::size_t axis = 0; axis < beam.plane.axes(); ++axis)
        factors[axis] = beam.directions[axis].at_edge() > beam_edge_limit / 4 ? 2 : 1;
    return too_coarse(
        beam.plane,
        fmt::format(
            "{}: the transverse grid does not resolve the beam, {:.2g} of whose energy is in the outer tenth of κ",
            where, fraction),
        factors, fraction);
}

Finding reaches_boundary(const Beam& beam, const BeamPath& path, const std::string& where) {
    // The ramp's reflection is only an upper estimate.
    constexpr double max_reflection = 1e-3;
    const Plane& plane = beam.plane;
    for (std::size_t axis = 0; axis < plane.axes(); ++axis) {
        if (path.is_periodic[axis]) continue;
        const Absorber absorber = absorber_of(plane, axis, path);
        double fraction = std::min(beam.positions[axis].at_edge(), returned(beam, axis, absorber, 0, true));
        if (fraction > beam_edge_limit) {
            return boundary_violation(
                beam, path,
                fmt::format("{}: {:.2g} of the energy {} the edge of the transverse grid, where it {}", where, fraction,
                            absorber.strength > 0 ? "gets through the absorber to" : "is at",
                            plane.geometry == Geometry::radial ? "reflects" : "wraps round"),
                fraction);
        }
        fraction = returned(beam, axis, absorber, path.behind, false);
        if (fraction > max_reflection)
            return boundary_violation(
                beam, path,
                fmt::format("{}: the absorber rises so steeply that it reflects about {:.2g} of the energy", where,
                            fraction),
                fraction);
    }
    return std::nullopt;
}

double safe_distance(const Beam& beam, const BeamPath& path) {
    double distance = HUGE_VAL;
    for (std::size_t axis = 0; axis < beam.plane.axes(); ++axis) {
        if (path.is_periodic[axis]) continue;
        const Absorber absorber = absorber_of(beam.plane, axis, path);
        const double fastest = beam.directions[axis].reach(stray, [&](double kappa) { return absorber.passes(kappa); }),
                     boundary = beam.plane.to_boundary(axis),
                     outermost = std::min(beam.positions[axis].reach(stray), 0.9 * boundary);
        // To the boundary, and back out of the outer tenth.
        if (const double slope = path.rays.slope(fastest); slope > 0)
            distance = std::min(distance, (1.1 * boundary - outermost) / slope);
    }
    return distance;
}

Finding not_paraxial(const Beam& beam, double k, const std::string& where) {
    const double angle = std::sqrt(beam.mean_square_kappa()) / k;
    if (beam.plane.is_uppe || angle <= largest_paraxial_angle) return std::nullopt;
    const char* key = "setup.transverse.coupling";
    return Violation{Check::range,
                     key,
                     fmt::format("{}: the r.m.s. κ/k is {:.2g}, too much for a paraxial envelope", where, angle),
                     R"(Set transverse.coupling = "uppe".)",
                     {text_edit(key, "uppe")},
                     angle};
}

Finding walks_off(const Beam& beam, const Element& element, double fraction, const std::string& where) {
    const Plane& plane = beam.plane;
    const double radius = std::sqrt(2 * beam.positions[0].mean(squared)),
                 whole = std::abs(element.medium->crystal->walk_off(element.omega)) * element.length;
    // If diffraction cannot widen the beam enough by the exit, report it now.
    const double widest = radius + (1 - fraction) * element.length * std::sqrt(2 * beam.mean_square_kappa()) *
                                       light_speed / element.omega;
    if (whole > widest / 10) fraction = 1;
    if (fraction * whole <= radius / 10) return std::nullopt;
    // The suggested grid covers the radial grid plus the walk-off, and resolves a harmonic, which is narrower.
    const double width = rounded_up(2 * (plane.width + 1.3 * whole)),
                 points = power_of_two_from(std::max(16.0, width * 2 * beam.directions[0].reach(stray) / pi));
    const Edit table{
        "setup.transverse",
        fmt::format(
            R"({{ geometry = "cartesian", points = {}, width = {}, coupling = "{}", absorber = {}, absorber_width = {}, save_all = {} }})",
            points, width, plane.is_uppe ? "uppe" : "envelope", plane.absorber, plane.absorber_width, plane.saves_all)};
    return Violation{
        Check::range,
        "setup.transverse.geometry",
        fmt::format("{}: the walk-off of {} is over a tenth of the beam's radius, {}, and a radial grid ignores it",
                    where, format_quantity(fraction * whole, "m"), format_quantity(radius, "m")),
        fmt::format(R"(Set transverse.geometry = "cartesian", with {} points over a `width` of {}.)", points,
                    format_quantity(width, "m")),
        {table},
        fraction * whole / radius};
}

}  // namespace orrery::pulse
