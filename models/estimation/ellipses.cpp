#include "models/estimation/ellipses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace orrery::estimation {

std::vector<double> ellipses(std::span<const double> centres, std::span<const double> deviations, std::size_t axes,
                             std::span<const double> correlations) {
    constexpr int corners = 32;
    const double reach = std::sqrt(-2 * std::log(0.05));
    std::vector<double> points;
    for (std::size_t row = 0; row < correlations.size(); ++row) {
        const auto centre = centres.subspan(row * axes, axes), sigma = deviations.subspan(row * axes, axes);
        const double rho = correlations[row], across = std::sqrt(std::max(0.0, 1 - rho * rho));
        for (int k = 0; k <= corners; ++k) {
            const double angle = 2 * std::numbers::pi * k / corners, c = reach * std::cos(angle),
                         s = reach * std::sin(angle);
            points.insert(points.end(), {centre[0] + sigma[0] * c, centre[1] + sigma[1] * (rho * c + across * s)});
            points.insert(points.end(), centre.begin() + 2, centre.end());
        }
        points.insert(points.end(), axes, NAN);
    }
    return points;
}

}  // namespace orrery::estimation
