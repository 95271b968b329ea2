#pragma once

#include <span>
#include <vector>

namespace orrery::estimation {

/// The 95 % confidence ellipses of x and y as a table of points, with a row of NaN after each. `centres` and
/// `deviations` have a row of `axes` numbers for each correlation. In 3-D an ellipse is horizontal, at its centre's z.
std::vector<double> ellipses(std::span<const double> centres, std::span<const double> deviations, std::size_t axes,
                             std::span<const double> correlations);

}  // namespace orrery::estimation
