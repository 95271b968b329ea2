#pragma once

#include <vector>
#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

struct Panel {
    const Drawing* drawing;  ///< May be null.
    QRectF bounds;
};

/// Gives each quantity one unit across a page, and lines up the charts of each column and of each row.
std::vector<PageAlignment> alignment_of(const std::vector<Panel>& panels, const FigureStyle& figure_style);

void apply_units(const PageAlignment& alignment, Drawing& drawing);

}  // namespace orrery::ui
