#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// A curve for each contour level of a 2-D grid. Without `levels`, uses round values in the colouring's range.
std::vector<Curve> contours_of(const LayerData& grid, std::vector<double> levels, const Colouring& colouring,
                               Curve style, bool coloured_by_level);

}  // namespace orrery::ui
