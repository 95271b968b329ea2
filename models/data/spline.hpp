#pragma once

#include <array>
#include <vector>

namespace orrery {

/// The index of the interval between the ascending points that contains `at`, or is nearest to it.
std::size_t interval_of(const std::vector<double>& points, double at);

/// A value with its first two derivatives.
struct Jet {
    double value = 0, slope = 0, curvature = 0;
};

/// A not-a-knot cubic spline through four points or more, or an integral of one.
class Spline {
public:
    Spline(std::vector<double> x, const std::vector<double>& y);

    [[nodiscard]] Spline integral() const;
    [[nodiscard]] Jet operator()(double at) const;

private:
    std::vector<double> x_;

    /// Coefficients of the powers of the distance from each piece's start.
    std::vector<std::array<double, 6>> pieces_;
};

}  // namespace orrery
