#include "ui/views/canvas/overlay.hpp"

#include "ui/drawing/frame_painter.hpp"
#include "ui/drawing/math_text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString reading(const PlotAxis& plot_axis, double scaled_value, const QString& symbol) {
    const QString number = plot_axis.scale == Scale::db
                               ? quantity_text(scaled_value, "1", 4) + " dB"
                               : quantity_text(unscaled(plot_axis.scale, scaled_value), plot_axis.units, 6);
    return symbol.isEmpty() ? number : without_markup(symbol) + " = " + number;
}

QString coordinates(const Drawing& drawing, QPointF point, const QString& label = {}) {
    const auto& [x, y, z] = drawing.axes;
    return reading(x, point.x(), x.symbol) + "\n" + reading(y, point.y(), label.isEmpty() ? y.symbol : label);
}

}  // namespace

std::array<std::size_t, 2> nearest_point(const LayerData& grid, QPointF point) {
    const auto nearest = [](const std::vector<double>& points, double to) {
        const auto distance = [to](double at) { return std::isnan(at) ? HUGE_VAL : std::abs(at - to); };
        return static_cast<std::size_t>(std::ranges::min_element(points, {}, distance) - points.begin());
    };
    return {nearest(grid.axes[0].values, point.x()), nearest(grid.axes[1].values, point.y())};
}

std::optional<ReadOut> read_out(const Drawing& drawing, const FigureLayout& layout, QPointF cursor) {
    if (drawing.kind == View::Kind::scene || !layout.area.contains(cursor)) return std::nullopt;
    const QPointF under = layout.point_at(cursor);
    if (!drawing.rasters.empty()) {
        if (!drawing.rasters[0].extent.contains(under)) return std::nullopt;
        const LayerData& grid = *drawing.rasters[0].data;
        const auto [column, row] = nearest_point(grid, under);
        const QPointF point(grid.axes[0].values[column], grid.axes[1].values[row]);
        const double value = grid.value.values[row * grid.axes[0].values.size() + column];
        return ReadOut{coordinates(drawing, point) + "\n" + qt(grid.value.symbol) + " = " +
                           quantity_text(value, grid.value.units, 6),
                       layout.place(point)};
    }
    std::optional<std::pair<const Curve*, QPointF>> best;
    double least = HUGE_VAL;
    for (const Curve& curve : drawing.curves) {
        if ((curve.shape != Curve::Shape::line && curve.shape != Curve::Shape::marks) || curve.colour.alpha() == 0)
            continue;
        const double weight_of_y = curve.shape == Curve::Shape::line ? 0.1 : 1;
        for (const QPolygonF& piece : curve.pieces) {
            for (const QPointF& point : piece) {
                const QPointF place = layout.place(point), away = place - cursor;
                const double distance = std::abs(away.x()) + weight_of_y * std::abs(away.y());
                if (!(distance < least) || !layout.area.adjusted(-1, -1, 1, 1).contains(place)) continue;
                least = distance;
                best = {&curve, point};
            }
        }
    }
    if (!best) return std::nullopt;
    return ReadOut{coordinates(drawing, best->second, best->first->label.trimmed()), layout.place(best->second)};
}

void paint_read_out(QPainter& painter, const ReadOut& read, const FigureStyle& figure_style, const QRectF& bounds) {
    painter.setFont(figure_style.font);
    QRectF box = painter.boundingRect(bounds, 0, read.text).adjusted(0, 0, 10, 6);
    const QPointF beside = read.place + QPointF(14, -10 - box.height());
    box.moveTo(
        beside.x() + box.width() < bounds.right() ? beside.x() : std::max(0.0, read.place.x() - 14 - box.width()),
        beside.y() > bounds.top() ? beside.y() : read.place.y() + 18);
    painter.setPen(faded(figure_style.foreground, 110));
    painter.setBrush(faded(figure_style.background, 235));
    painter.drawRoundedRect(box, 3, 3);
    painter.setPen(figure_style.foreground);
    painter.drawText(box.translated(5, 3), 0, read.text);
    painter.drawEllipse(read.place, 2.5, 2.5);
}

void paint_picked(QPainter& painter, const ViewState::Row& row, const Drawing& drawing, const FigureLayout& layout) {
    Point at{};
    std::size_t known = 0;
    for (const PlotAxis& axis : drawing.axes) {
        if (!row.contains(axis.name) || std::isnan(row.at(axis.name))) break;
        at[known++] = row.at(axis.name);
    }
    if (known < (drawing.kind == View::Kind::scene ? 3 : 1)) return;
    painter.setPen(QPen(QColor(0xFF, 0x2D, 0x95), 2));
    painter.setBrush(Qt::NoBrush);
    const QPointF place = layout.place_of(drawing, at);
    if (known > 1) painter.drawEllipse(place, 8, 8);
    if (known == 1) painter.drawLine(QPointF(place.x(), layout.area.bottom()), QPointF(place.x(), layout.area.top()));
}

void paint_guide(QPainter& painter, const QPolygonF& line) {
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 160), 1.5), QPen(Qt::white, 1.5, Qt::DashLine)}) {
        painter.setPen(pen);
        painter.drawPolyline(line);
    }
}

}  // namespace orrery::ui
