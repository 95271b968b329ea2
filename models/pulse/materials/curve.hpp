#pragma once

#include "models/data/spline.hpp"
#include "models/settings/setting.hpp"

namespace orrery::pulse {

/// A user's table, with a strictly increasing first column.
struct Curve {
    /// Drops rows that are not finite, sorts, and averages rows of equal x, with a note if any of that was needed.
    Curve(const Setting& key, std::size_t min_columns, std::size_t max_columns, std::size_t min_rows,
          std::vector<std::string>& notes);

    /// Linear interpolation, constant beyond the ends.
    [[nodiscard]] double operator()(double at, std::size_t column = 0) const;

    /// Unwraps a column of phases that spans at most 2π, with a note if that changed it.
    void unwrap(std::size_t column, const Setting& key, std::vector<std::string>& notes);

    std::vector<double> x;
    std::vector<std::vector<double>> columns;  ///< All columns but the first.
};

/// A curve whose first column is a wavelength.
Curve wavelength_curve(const Setting& key, std::vector<std::string>& notes, std::size_t min_rows = 1,
                       std::size_t max_columns = 2);

}  // namespace orrery::pulse
