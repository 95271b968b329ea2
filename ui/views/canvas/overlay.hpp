#pragma once

#include "ui/drawing/figure_layout.hpp"
#include "ui/views/showing.hpp"

class QPainter;

/// What a view on the screen has beyond its figure.
namespace orrery::ui {

/// The point of a map's grid that is nearest to scaled coordinates: its column and its row.
std::array<std::size_t, 2> nearest_point(const LayerData& grid, QPointF point);

struct ReadOut {
    QString text;
    QPointF place;  ///< Of the point that it tells of.
};

/// The value under the cursor; in a chart, at the nearest point of a curve.
std::optional<ReadOut> read_out(const Drawing& drawing, const FigureLayout& layout, QPointF cursor);
void paint_read_out(QPainter& painter, const ReadOut& read, const Look& look, const QRectF& bounds);

/// Where the row names the drawing's axes: a ring, or if it names only x a line.
void paint_picked(QPainter& painter, const Showing::Row& row, const Drawing& drawing, const FigureLayout& layout);

/// Shows on any colour.
void paint_guide(QPainter& painter, const QPolygonF& line);

}  // namespace orrery::ui
