#include "models/pulse/validity/axis_distribution.hpp"

namespace orrery::pulse {

AxisDistribution::AxisDistribution(const Plane& plane, std::size_t axis, Over over, std::span<const double> fractions) {
    const bool of_positions = over == Over::positions;
    const std::size_t count = plane.count(axis), half = count / 2;
    if (plane.geometry == Geometry::radial) {
        fractions_.assign(fractions.begin(), fractions.end());
        for (std::size_t m = 0; m < count; ++m)
            distances_.push_back(of_positions ? plane.r[m] : std::sqrt(plane.kappa2[m]));
        edge_ = distances_.back() * plane.width / plane.r.back();
        return;
    }
    for (std::size_t k = 0; k <= half; ++k)
        distances_.push_back(as_real(k) * (of_positions ? plane.spacing(axis) : 2 * pi / plane.size(axis)));
    edge_ = distances_.back();
    fractions_.resize(half + 1);
    for (std::size_t row = 0; row < plane.rows; ++row) {
        for (std::size_t column = 0; column < plane.columns; ++column) {
            const std::size_t index = axis == 0 ? column : row, from_ends = std::min(index, count - index);
            fractions_[of_positions ? half - from_ends : from_ends] += fractions[row * plane.columns + column];
        }
    }
}

double AxisDistribution::beyond(double outwardness) const {
    const double from = std::min(outwardness * edge_, std::nextafter(distances_.back(), 0.0));
    return mean([&](double distance) { return distance > from ? 1 : 0; });
}

double AxisDistribution::reach(double tail, const std::function<double(double)>& weight) const {
    for (std::size_t k = fractions_.size(); k-- > 0;) {
        tail -= fractions_[k] * (weight ? weight(distances_[k]) : 1);
        if (tail < 0) return distances_[k];
    }
    return 0;
}

double AxisDistribution::mean(const std::function<double(double)>& value) const {
    double sum = 0;
    for (std::size_t k = 0; k < fractions_.size(); ++k) sum += fractions_[k] * value(distances_[k]);
    return std::max(sum, 0.0);
}

}  // namespace orrery::pulse
