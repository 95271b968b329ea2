#pragma once

#include <array>

#include "compute/formula/graph.hpp"
#include "models/sink.hpp"

namespace orrery::coordinates {

/// In the order of `system_names`.
enum class System : std::uint8_t { geodetic, ecef, enu, ned, cartesian, polar, spherical };

const std::vector<std::string>& system_names();
System system_named(const std::string& name);

inline const std::string& name_of(System system) {
    return system_names()[static_cast<std::size_t>(system)];
}

constexpr bool is_global(System system) {
    return system <= System::ecef;
}

/// WGS-84, in metres.
constexpr double equator_radius = 6378137, flattening = 1 / 298.257223563;

/// Points closer than this to the Earth's centre get no geodetic coordinates.
constexpr double core_radius = 100e3;

struct Conventions {
    bool in_degrees = true, from_north = false;

    /// Iterations of Bowring's method. Two reach full precision beyond `two_iterations_radius`, and four down to
    /// `core_radius`.
    int iterations = 4;
    static constexpr double two_iterations_radius = 6.3e6;
};

std::vector<Heading> headings_of(System system, const Conventions& conventions);

using Point = std::array<Real, 3>;

/// One point, convertible to any system. In a 2-D system the third coordinate is 0. `origin` is geodetic, and is used
/// only between global and local systems.
class Position {
public:
    /// `offset` is a global point minus the origin, in the same system. It keeps local coordinates accurate in float32.
    Position(System system, const Point& point, const Point& origin, const Conventions& conventions,
             const std::optional<Point>& offset = std::nullopt);

    [[nodiscard]] Point in(System system) const;

    /// The squared distance from the Earth's centre.
    [[nodiscard]] Real square_radius() const;

private:
    Conventions conventions_;
    Point ecef_, enu_;
};

}  // namespace orrery::coordinates
