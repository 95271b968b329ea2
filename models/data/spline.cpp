#include "models/data/spline.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {

std::size_t interval_of(const std::vector<double>& points, double at) {
    return static_cast<std::size_t>(std::upper_bound(points.begin() + 1, points.end() - 1, at) - points.begin()) - 1;
}

Spline::Spline(std::vector<double> x, const std::vector<double>& y) : x_(std::move(x)) {
    const std::size_t last = x_.size() - 1;
    std::vector<double> h(last), slope(last);
    for (std::size_t k = 0; k < last; ++k) {
        h[k] = x_[k + 1] - x_[k];
        slope[k] = (y[k + 1] - y[k]) / h[k];
    }

    // The second derivatives. Those at the ends continue the line through the next two.
    std::vector<double> below(last), diagonal(last), above(last), second(last + 1);
    for (std::size_t k = 1; k < last; ++k) {
        below[k] = h[k - 1];
        diagonal[k] = 2 * (h[k - 1] + h[k]);
        above[k] = h[k];
        second[k] = 6 * (slope[k] - slope[k - 1]);
    }
    const double first_ratio = h[0] / h[1], last_ratio = h[last - 1] / h[last - 2];
    diagonal[1] += h[0] * (1 + first_ratio);
    above[1] -= h[0] * first_ratio;
    diagonal[last - 1] += h[last - 1] * (1 + last_ratio);
    below[last - 1] -= h[last - 1] * last_ratio;
    for (std::size_t k = 2; k < last; ++k) {
        const double factor = below[k] / diagonal[k - 1];
        diagonal[k] -= factor * above[k - 1];
        second[k] -= factor * second[k - 1];
    }
    for (std::size_t k = last - 1; k > 0; --k) second[k] = (second[k] - above[k] * second[k + 1]) / diagonal[k];
    second[0] = second[1] + first_ratio * (second[1] - second[2]);
    second[last] = second[last - 1] + last_ratio * (second[last - 1] - second[last - 2]);

    for (std::size_t k = 0; k < last; ++k) {
        pieces_.push_back({y[k], slope[k] - h[k] * (2 * second[k] + second[k + 1]) / 6, second[k] / 2,
                           (second[k + 1] - second[k]) / (6 * h[k])});
    }
}

Spline Spline::integral() const {
    Spline result = *this;
    double total = 0;
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
        result.pieces_[k][0] = total;
        for (std::size_t power = 1; power < pieces_[k].size(); ++power) {
            const auto order = static_cast<double>(power);
            result.pieces_[k][power] = pieces_[k][power - 1] / order;
            total += result.pieces_[k][power] * std::pow(x_[k + 1] - x_[k], order);
        }
    }
    return result;
}

Jet Spline::operator()(double at) const {
    const std::size_t k = interval_of(x_, at);
    const double u = at - x_[k];
    Jet jet;
    for (std::size_t power = pieces_[k].size(); power-- > 0;)
        jet = {jet.value * u + pieces_[k][power], jet.slope * u + jet.value, jet.curvature * u + 2 * jet.slope};
    return jet;
}

}  // namespace orrery
