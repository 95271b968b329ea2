#pragma once

#include <array>

#include "models/setting.hpp"

namespace orrery::pulse {

/// A user's table, with its first column rising strictly.
struct Curve {
    /// Drops rows that are not finite, sorts, and averages rows of equal x, with a note if any of that was needed.
    Curve(const Setting& key, std::size_t least_columns, std::size_t most_columns, std::size_t least_rows,
          std::vector<std::string>& notes);

    /// Straight between rows, and level beyond them.
    [[nodiscard]] double operator()(double at, std::size_t column = 0) const;

    std::vector<double> x;
    std::vector<std::vector<double>> columns;  ///< The others.
};

/// One whose first column is a wavelength.
Curve wavelength_curve(const Setting& key, std::vector<std::string>& notes, std::size_t least_rows = 1,
                       std::size_t most_columns = 2);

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
    std::vector<std::array<double, 6>>
        pieces_;  ///< Coefficients of the powers of the distance from each piece's start.
};

}  // namespace orrery::pulse
