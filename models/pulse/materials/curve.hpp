#pragma once

#include "models/data/spline.hpp"
#include "models/settings/setting.hpp"

namespace orrery::pulse {

/// A user's table, with its first column rising strictly.
struct Curve {
    /// Drops rows that are not finite, sorts, and averages rows of equal x, with a note if any of that was needed.
    Curve(const Setting& key, std::size_t least_columns, std::size_t most_columns, std::size_t least_rows,
          std::vector<std::string>& notes);

    /// Straight between rows, and level beyond them.
    [[nodiscard]] double operator()(double at, std::size_t column = 0) const;

    /// Takes the jumps of 2π out of a column of phases that spans no more than that, with a note if it had any.
    void unwrap(std::size_t column, const Setting& key, std::vector<std::string>& notes);

    std::vector<double> x;
    std::vector<std::vector<double>> columns;  ///< The others.
};

/// One whose first column is a wavelength.
Curve wavelength_curve(const Setting& key, std::vector<std::string>& notes, std::size_t least_rows = 1,
                       std::size_t most_columns = 2);

}  // namespace orrery::pulse
