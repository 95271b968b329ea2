#include "models/estimation/ellipses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace orrery::estimation {

void add_ellipse(std::vector<double>& points, std::span<const double> centre, double x_deviation, double y_deviation,
                 double correlation) {
    constexpr int corners = 32;
    const double reach = std::sqrt(-2 * std::log(0.05)),
                 across = std::sqrt(std::max(0.0, 1 - correlation * correlation));
    for (int k = 0; k <= corners; ++k) {
        const double angle = 2 * std::numbers::pi * k / corners, c = reach * std::cos(angle),
                     s = reach * std::sin(angle);
        points.insert(points.end(),
                      {centre[0] + x_deviation * c, centre[1] + y_deviation * (correlation * c + across * s)});
        points.insert(points.end(), centre.begin() + 2, centre.end());
    }
    points.insert(points.end(), centre.size(), NAN);
}

}  // namespace orrery::estimation
