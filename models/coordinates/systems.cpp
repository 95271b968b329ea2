#include "models/coordinates/systems.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace orrery::coordinates {
namespace {

using std::numbers::pi;

constexpr double a = equator_radius, f = flattening, b = a * (1 - f), e2 = f * (2 - f);

struct CosSin {
    Real cos, sin;
};

/// Angles in degrees are reduced exactly by multiples of 90° before they are converted to radians.
CosSin cos_sin(const Real& angle, const Conventions& conventions) {
    if (!conventions.in_degrees) return {cos(angle), sin(angle)};
    const Real quarters = floor((1.0 / 90) * angle + 0.5), rest = (pi / 180) * (angle - 90 * quarters);
    const Real halves = floor(0.5 * quarters), is_odd = quarters - 2 * halves;
    const Real sign = 1 - 2 * (halves - 2 * floor(0.5 * halves));
    return {sign * select(is_odd, -sin(rest), cos(rest)), sign * select(is_odd, cos(rest), sin(rest))};
}

Real angle_of(const Real& y, const Real& x, const Conventions& conventions) {
    return (conventions.in_degrees ? 180 / pi : 1) * atan2(y, x);
}

Real length(const Real& x, const Real& y) {
    return sqrt(x * x + y * y);
}

Real azimuth_of(const Point& enu, const Conventions& conventions) {
    if (!conventions.from_north) return angle_of(enu[1], enu[0], conventions);
    const Real angle = angle_of(enu[0], enu[1], conventions);
    return select(less(angle, 0), angle + (conventions.in_degrees ? 360 : 2 * pi), angle);
}

Point ecef_of(const Point& geodetic, const Conventions& conventions) {
    const CosSin latitude = cos_sin(geodetic[0], conventions), longitude = cos_sin(geodetic[1], conventions);
    const Real normal = a / sqrt(1 - e2 * (latitude.sin * latitude.sin)),
               from_axis = (normal + geodetic[2]) * latitude.cos;
    return {from_axis * longitude.cos, from_axis * longitude.sin, ((1 - e2) * normal + geodetic[2]) * latitude.sin};
}

/// Bowring's iteration, on the sine and cosine of the reduced latitude.
Point geodetic_of(const Point& ecef, const Conventions& conventions) {
    const Real p = length(ecef[0], ecef[1]), &z = ecef[2];
    Real s = z, c = (1 - f) * p, u;
    for (int round = 0; round < conventions.iterations; ++round) {
        const Real scale = 1 / length(s, c), sine = s * scale, cosine = c * scale;
        u = z + (sine * sine) * (e2 / (1 - e2) * b * sine);
        c = p - (cosine * cosine) * (e2 * a * cosine);
        s = (1 - f) * u;
    }
    const Real height = (p * c + z * u - a * length(c, s)) / length(u, c);
    return {angle_of(u, c, conventions), angle_of(ecef[1], ecef[0], conventions), height};
}

/// Converts a geodetic offset without cancellation. A point is (N + h) n − e² N sin φ ẑ, where n is the normal, and
/// each quantity is written as its value at the origin plus a difference.
Point enu_of_offset(const Point& offset, const Point& origin, const Conventions& conventions) {
    const auto versine = [&](const Real& angle) {
        const Real half = cos_sin(0.5 * angle, conventions).sin;
        return 2 * (half * half);
    };
    const auto [cos_0, sin_0] = cos_sin(origin[0], conventions);
    const Real northward = cos_sin(offset[0], conventions).sin, u = versine(offset[0]), v = versine(offset[1]);
    const Real rise = operation(Op::copy, {cos_0 * northward - sin_0 * u}), sine = sin_0 + rise,
               cosine = cos_0 - (cos_0 * u + sin_0 * northward);
    const Real w_0 = sqrt(1 - e2 * (sin_0 * sin_0)), w = sqrt(1 - e2 * (sine * sine));
    const Real normal = a / w, growth = a * e2 * rise * (sine + sin_0) / (w * w_0 * (w + w_0)),
               radius = normal + origin[2] + offset[2], shift = e2 * (normal * rise + growth * sin_0);
    return {radius * cosine * cos_sin(offset[1], conventions).sin,
            radius * (northward + cosine * sin_0 * v) - shift * cos_0,
            growth + offset[2] - radius * (u + cosine * cos_0 * v) - shift * sin_0};
}

Point enu_of(System system, const Point& point, const Conventions& conventions) {
    if (system == System::ned) return {point[1], point[0], -point[2]};
    if (system < System::polar) return point;
    const CosSin azimuth = cos_sin(point[1], conventions), elevation = cos_sin(point[2], conventions);
    const Real ground = point[0] * elevation.cos, first = ground * azimuth.cos, second = ground * azimuth.sin;
    return {conventions.from_north ? second : first, conventions.from_north ? first : second, point[0] * elevation.sin};
}

}  // namespace

const std::vector<std::string>& system_names() {
    static const std::vector<std::string> names{"geodetic", "ecef", "enu", "ned", "cartesian", "polar", "spherical"};
    return names;
}

System system_named(const std::string& name) {
    const auto found = std::ranges::find(system_names(), name);
    if (found == system_names().end())
        throw InputError("`" + name + "` is not a coordinate system", "Run the project again.");
    return static_cast<System>(found - system_names().begin());
}

std::vector<Heading> headings_of(System system, const Conventions& conventions) {
    const std::string angle = conventions.in_degrees ? "deg" : "rad";
    switch (system) {
    case System::geodetic: return {{"latitude", angle}, {"longitude", angle}, {"height", "m"}};
    case System::ecef: return {{"X", "m"}, {"Y", "m"}, {"Z", "m"}};
    case System::enu: return {{"east", "m"}, {"north", "m"}, {"up", "m"}};
    case System::ned: return {{"north", "m"}, {"east", "m"}, {"down", "m"}};
    case System::cartesian: return {{"x", "m"}, {"y", "m"}, {"z", "m"}};
    case System::polar: return {{"range", "m"}, {"azimuth", angle}};
    default: return {{"range", "m"}, {"azimuth", angle}, {"elevation", angle}};
    }
}

Position::Position(System system, const Point& point, const Point& origin, const Conventions& conventions,
                   const std::optional<Point>& offset)
    : conventions_(conventions) {
    const CosSin latitude = cos_sin(origin[0], conventions), longitude = cos_sin(origin[1], conventions);
    const Point centre = ecef_of(origin, conventions);
    if (is_global(system)) {
        ecef_ = system == System::ecef ? point : ecef_of(point, conventions);
        // `Op::copy` stops the graph from expanding products of these differences.
        const auto from_origin = [&](std::size_t k) {
            return offset ? offset->at(k) : operation(Op::copy, {ecef_[k] - centre[k]});
        };
        const Real dx = from_origin(0), dy = from_origin(1), dz = from_origin(2);
        const Real outward = longitude.cos * dx + longitude.sin * dy;
        enu_ = {longitude.cos * dy - longitude.sin * dx, latitude.cos * dz - latitude.sin * outward,
                latitude.cos * outward + latitude.sin * dz};
        if (offset && system == System::geodetic) enu_ = enu_of_offset(*offset, origin, conventions);
    } else {
        enu_ = enu_of(system, point, conventions);
        const auto& [east, north, up] = enu_;
        const Real outward = latitude.cos * up - latitude.sin * north;
        ecef_ = {centre[0] + (longitude.cos * outward - longitude.sin * east),
                 centre[1] + (longitude.sin * outward + longitude.cos * east),
                 centre[2] + (latitude.cos * north + latitude.sin * up)};
    }
}

Point Position::in(System system) const {
    const auto& [east, north, up] = enu_;
    switch (system) {
    case System::geodetic: return geodetic_of(ecef_, conventions_);
    case System::ecef: return ecef_;
    case System::ned: return {north, east, -up};
    case System::polar: return {length(east, north), azimuth_of(enu_, conventions_), 0};
    case System::spherical:
        return {sqrt(east * east + north * north + up * up), azimuth_of(enu_, conventions_),
                angle_of(up, length(east, north), conventions_)};
    default: return enu_;
    }
}

Real Position::square_radius() const {
    return ecef_[0] * ecef_[0] + ecef_[1] * ecef_[1] + ecef_[2] * ecef_[2];
}

}  // namespace orrery::coordinates
