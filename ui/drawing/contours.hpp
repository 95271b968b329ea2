#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// A curve for each level of a 2-D grid; without `levels`, at round values of the colouring's range.
std::vector<Curve> contours_of(const LayerData& grid, std::vector<double> levels, const Colouring& colouring,
                               Curve style, bool coloured_by_level);

}  // namespace orrery::ui
