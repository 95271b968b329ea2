#pragma once

#include <span>
#include <vector>

namespace orrery::estimation {

/// Adds to a table of points the outline that holds 95 % of a normal distribution's x and y, and then a row of NaN. It
/// lies level at the centre's z, if that has one.
void add_ellipse(std::vector<double>& points, std::span<const double> centre, double x_deviation, double y_deviation,
                 double correlation);

}  // namespace orrery::estimation
