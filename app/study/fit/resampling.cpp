#include "app/study/fit/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "compute/base/error.hpp"

namespace orrery {
namespace {

Spline spline_through(std::span<const double> positions, std::span<const double> values, std::vector<double>& knots) {
    std::map<double, double> sorted;
    for (std::size_t j = 0; j < positions.size(); ++j) {
        if (std::isfinite(positions[j])) sorted.emplace(positions[j], values[j]);
    }
    if (sorted.size() < 4)
        throw InputError("the model has fewer than four positions to interpolate between",
                         "Save more points of the curve.");
    std::vector<double> heights;
    for (const auto& [position, value] : sorted) {
        knots.push_back(position);
        heights.push_back(value);
    }
    return {knots, heights};
}

}  // namespace

SampledCurve::SampledCurve(std::span<const double> positions, std::span<const double> values)
    : spline_(spline_through(positions, values, knots_)) {}

// Three-point Gauss-Legendre quadrature on panels that end at the knots and are at most half a standard deviation wide.
double SampledCurve::at(double position, double resolution) const {
    const double sigma = resolution / std::sqrt(8 * std::numbers::ln2);
    if (position + sigma / 4 == position) return spline_(position).value;
    constexpr std::array<std::pair<double, double>, 3> rule{
        {{-0.7745966692414834, 5}, {0, 8}, {0.7745966692414834, 5}}};
    const double end = std::min(position + 6 * sigma, last());
    double sum = 0, weights = 0;
    for (double left = std::max(position - 6 * sigma, first()); left < end;) {
        const double right = std::min({left + sigma / 2, *std::ranges::upper_bound(knots_, left), end});
        for (const auto& [node, share] : rule) {
            const double x = std::lerp(left, right, (1 + node) / 2), z = (x - position) / sigma;
            const double weight = share * (right - left) * std::exp(-z * z / 2);
            sum += weight * spline_(x).value;
            weights += weight;
        }
        left = right;
    }
    return sum / weights;
}

}  // namespace orrery
