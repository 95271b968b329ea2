#pragma once

#include <span>
#include <vector>

namespace orrery::estimation {

/// Appends the 95 % confidence ellipse of x and y to a table of points, followed by a row of NaN. In 3-D the ellipse is
/// horizontal, at the centre's z.
void add_ellipse(std::vector<double>& points, std::span<const double> centre, double x_deviation, double y_deviation,
                 double correlation);

}  // namespace orrery::estimation
