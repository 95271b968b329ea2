#pragma once

#include <QPainter>

#include "ui/drawing/figure_layout.hpp"
#include "ui/drawing/math_text.hpp"

/// The frame around a figure's data. These use the painter's pen and font.
namespace orrery::ui {

void paint_grid(QPainter& painter, const FigureLayout& layout);
void paint_axes(QPainter& painter, const FigureLayout& layout);
void paint_colour_bar(QPainter& painter, const ColourBar& bar, const FigureLayout& layout);
void paint_title(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

/// The three far faces of a 3-D view's box, painted behind its contents.
void paint_box(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

/// Ticks and labels along three near edges, and a triad that shows the box's orientation.
void paint_box_axes(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

inline QColor faded(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

}  // namespace orrery::ui
