#pragma once

#include "ui/drawing/figure_layout.hpp"
#include "ui/views/view_state.hpp"

class QPainter;

/// What a view on the screen paints over its figure.
namespace orrery::ui {

/// The column and row of the grid point nearest to these scaled coordinates.
std::array<std::size_t, 2> nearest_point(const LayerData& grid, QPointF point);

struct ReadOut {
    QString text;
    QPointF place;  ///< The position of the point that it describes.
};

/// The value under the cursor; in a chart, at the nearest point of a curve.
std::optional<ReadOut> read_out(const Drawing& drawing, const FigureLayout& layout, QPointF cursor);
void paint_read_out(QPainter& painter, const ReadOut& read, const FigureStyle& figure_style, const QRectF& bounds);

/// Marks a table row whose columns match the drawing's axes: with a ring, or with a line if only x matches.
void paint_picked(QPainter& painter, const ViewState::Row& row, const Drawing& drawing, const FigureLayout& layout);

/// A line that is visible on any colour.
void paint_guide(QPainter& painter, const QPolygonF& line);

}  // namespace orrery::ui
