#pragma once

#include "models/pulse/physics/plane.hpp"

namespace orrery::pulse {

/// A beam's energy distribution along one transverse axis: over |x| or r, or over |κ|.
class AxisDistribution {
public:
    enum class Over : std::uint8_t { positions, directions };

    /// Takes the fraction of the energy at each point or mode. Values may be negative after noise is subtracted.
    AxisDistribution(const Plane& plane, std::size_t axis, Over over, std::span<const double> fractions);

    /// The energy beyond this fraction of the distance to the edge. The outermost point always counts.
    [[nodiscard]] double beyond(double outwardness) const;
    [[nodiscard]] double at_edge() const { return beyond(0.9); }

    /// The distance beyond which more than `tail` of the energy lies, weighted by `weight(distance)`.
    [[nodiscard]] double reach(double tail, const std::function<double(double)>& weight = {}) const;

    /// Σ fraction · `value(distance)`
    [[nodiscard]] double mean(const std::function<double(double)>& value) const;

private:
    std::vector<double> distances_, fractions_;  ///< By ascending distance.
    double edge_ = 0;
};

}  // namespace orrery::pulse
