#include "ui/drawing/figure_painter.hpp"

#include <QPaintEngine>

#include "ui/drawing/frame_painter.hpp"
#include "ui/drawing/series_chart.hpp"
#include "ui/drawing/table_painter.hpp"

namespace orrery::ui {
namespace {

using Marker = Layer::Marker;
using Shape = Curve::Shape;

/// A few rings highlight individual points, so they are large enough to enclose a dot.
constexpr double ring_radius = 7;
constexpr qsizetype few = 20;

bool is_raster_device(const QPainter& painter) {
    return painter.paintEngine()->type() == QPaintEngine::Raster;
}

void paint_mark(QPainter& painter, QPointF place, Marker marker, const QColor& colour, double radius = 3) {
    const bool is_sign = marker == Marker::plus || marker == Marker::minus;
    painter.setPen(marker == Marker::dot ? QPen(Qt::NoPen) : QPen(colour, 1.1, Qt::SolidLine, Qt::FlatCap));
    painter.setBrush(marker == Marker::dot ? QBrush(colour) : QBrush());
    if (!is_sign) painter.drawEllipse(place, 0.85 * radius, 0.85 * radius);
    if (is_sign) painter.drawLine(place - QPointF(radius, 0), place + QPointF(radius, 0));
    if (marker == Marker::plus) painter.drawLine(place - QPointF(0, radius), place + QPointF(0, radius));
}

/// Paints only the visible cells: Qt cannot scale an image far beyond its device, and SVG would store all of it.
void paint_raster(QPainter& painter, const Raster& raster, const FigureLayout& layout, bool is_matrix) {
    const QRectF& extent = raster.extent;
    const QSizeF cell(extent.width() / raster.image.width(), extent.height() / raster.image.height());
    const auto index = [](double offset, double step, int count) {
        return std::clamp(offset / step, 0.0, 1.0 * count);
    };
    const QRect part = QRectF(QPointF(index(layout.x.low - extent.left(), cell.width(), raster.image.width()),
                                      index(layout.y.low - extent.top(), cell.height(), raster.image.height())),
                              QPointF(index(layout.x.high - extent.left(), cell.width(), raster.image.width()),
                                      index(layout.y.high - extent.top(), cell.height(), raster.image.height())))
                           .toAlignedRect();
    if (part.isEmpty()) return;
    const auto corner = [&](int column, int row) {
        return layout.place(extent.topLeft() + QPointF(column * cell.width(), row * cell.height()));
    };
    // No smoothing for cells that are large enough to count, or for a matrix, which has nothing between its cells.
    // Smoothing cells of about one pixel would only dim an isolated peak.
    const QSizeF pixels = painter.deviceTransform().mapRect(layout.area).size();
    const auto is_one_to_one = [](int cells, double room) { return cells > 0.95 * room && cells < room + 3; };
    const bool is_smooth =
        !(is_raster_device(painter) && is_one_to_one(part.width(), pixels.width()) &&
          is_one_to_one(part.height(), pixels.height())) &&
        (is_matrix ? part.width() > layout.area.width() : std::min(part.width(), part.height()) >= 40);
    QImage image = (part == raster.image.rect() ? raster.image : raster.image.copy(part)).mirrored();
    // PDF and SVG viewers enlarge images in different ways, so enlarge it here.
    if (!is_raster_device(painter)) {
        image = image.scaled(image.size() * std::clamp(1200 / std::max(part.width(), part.height()), 1, 200),
                             Qt::IgnoreAspectRatio, is_smooth ? Qt::SmoothTransformation : Qt::FastTransformation);
    }
    painter.setRenderHint(QPainter::SmoothPixmapTransform, is_smooth);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.drawImage(QRectF(corner(part.left(), part.bottom() + 1), corner(part.right() + 1, part.top())), image);
    painter.setRenderHint(QPainter::Antialiasing);
}

void paint_regions(QPainter& painter, const Curve& curve, const FigureLayout& layout) {
    for (const QPointF& ends : curve.pieces[0]) {
        const double left = layout.place({ends.x(), 0}).x(), right = layout.place({ends.y(), 0}).x();
        if (std::isfinite(right - left))
            painter.fillRect(QRectF(left, layout.area.top(), std::max(right - left, 3.0), layout.area.height()),
                             faded(curve.colour, 70));
    }
}

void paint_marks(QPainter& painter, const Curve& curve, const FigureLayout& layout) {
    for (const QPolygonF& piece : curve.pieces) {
        // An isolated point of a line would not show.
        for (qsizetype k = 0;
             k < piece.size() && (curve.shape == Shape::marks || (curve.marked && !curve.dense) || piece.size() == 1);
             ++k) {
            const QColor colour =
                curve.mark_colours.empty() ? curve.colour : QColor(curve.mark_colours[static_cast<std::size_t>(k)]);
            if (!curve.dense)
                paint_mark(
                    painter, layout.place(piece[k]), curve.marker, colour,
                    curve.width * (curve.shape == Shape::marks && curve.marker == Marker::ring && piece.size() <= few
                                       ? ring_radius
                                       : 3));
            if (curve.dense) painter.fillRect(QRectF(layout.place(piece[k]) - QPointF(1, 1), QSizeF(2, 2)), colour);
        }
    }
}

void paint_polylines(QPainter& painter, const Curve& curve, const FigureLayout& layout) {
    painter.setPen(pen_for(curve));
    for (QPolygonF piece : curve.pieces) {
        for (QPointF& point : piece) point = layout.place(point);
        painter.drawPolyline(piece);
    }
}

/// Paints a line with many points per pixel column as filled bars, which is much faster than stroking it.
void paint_bars(QPainter& painter, const Curve& curve, const FigureLayout& layout) {
    const QColor colour = pen_for(curve).color();
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const QPolygonF& piece : curve.pieces) {
        for (qsizetype k = 1; k < piece.size(); ++k)
            painter.fillRect(
                QRectF(layout.place(piece[k - 1]), layout.place(piece[k])).normalized().adjusted(-0.5, -0.7, 0.5, 0.7),
                colour);
    }
    painter.setRenderHint(QPainter::Antialiasing);
}

/// Whether every step of the curve is narrow enough to paint as a bar.
bool fills_columns(const Curve& curve, const FigureLayout& layout) {
    const auto is_wide = [&](QPointF a, QPointF b) {
        return std::abs(b.x() - a.x()) * layout.area.width() > 2 * layout.x.span();
    };
    return curve.dense && curve.shape == Shape::line && std::ranges::all_of(curve.pieces, [&](const QPolygonF& piece) {
               return std::ranges::adjacent_find(piece, is_wide) == piece.end();
           });
}

void paint_tags(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    std::vector<std::pair<QPointF, const Tag*>> seen;
    for (const Tag& tag : drawing.tags) {
        const QPointF place = drawing.kind == View::Kind::scene ? layout.place_of(drawing, tag.point)
                                                                : layout.place({tag.point[0], tag.point[1]});
        if (std::isfinite(place.x() + place.y()) && layout.area.contains(place)) seen.emplace_back(place, &tag);
    }
    if (seen.size() > Tag::most) return;
    std::vector<QRectF> taken;
    for (const auto& [place, tag] : seen) {
        const QString text = QString::number(tag->number, 'g', 10);
        const QPointF corner = place + QPointF(5, -2);
        const QRectF room =
            QFontMetricsF(painter.font()).tightBoundingRect(text).translated(corner).adjusted(-2, -1, 2, 1);
        if (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(room); })) continue;
        taken.push_back(room);
        painter.setPen(tag->colour);
        painter.drawText(corner, text);
    }
}

void paint_legend(QPainter& painter, const FigureLayout& layout) {
    for (const auto& [style, place] : layout.legend) {
        const QPointF end = place + QPointF(FigureLayout::legend_sample - 5, 0);
        write_at(painter, end + QPointF(5, 0), Qt::AlignLeft | Qt::AlignVCenter, style.label);
        painter.save();
        painter.setPen(pen_for(style));
        if (style.shape == Shape::line) painter.drawLine(place, end);
        if (style.shape == Shape::marks || style.marked)
            paint_mark(painter, (place + end) / 2, style.marker, style.colour == Qt::white ? Qt::gray : style.colour);
        if (style.shape == Shape::region)
            painter.fillRect(QRectF(place - QPointF(0, 4), end + QPointF(0, 4)), faded(style.colour, 70));
        painter.restore();
    }
}

}  // namespace

FigurePainter::FigurePainter() = default;
FigurePainter::~FigurePainter() = default;

void FigurePainter::paint_plane(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    painter.save();
    painter.setClipRect(layout.area);
    const bool is_matrix = drawing.axes[0].is_whole && drawing.axes[1].is_whole;
    for (const Raster& raster : drawing.rasters) paint_raster(painter, raster, layout, is_matrix);
    // Translucent points, such as measurements, lie under the lines.
    const auto is_under = [](const Curve& curve) { return curve.shape == Shape::marks && curve.colour.alpha() < 255; };
    for (const Curve& curve : drawing.curves) {
        if (is_under(curve)) paint_marks(painter, curve, layout);
    }
    painter.setBrush(Qt::NoBrush);
    std::vector<Curve> series;
    for (const Curve& curve : drawing.curves) {
        if (curve.shape == Shape::region) paint_regions(painter, curve, layout);
        if (curve.shape != Shape::line && curve.shape != Shape::band) continue;
        if (is_raster_device(painter) && fills_columns(curve, layout)) {
            paint_bars(painter, curve, layout);
        } else if (drawing.kind == View::Kind::chart && (curve.pieces.size() <= 24 || curve.shape == Shape::band)) {
            // A Qt series cannot have gaps, so each stretch needs its own, and hundreds would be slow.
            series.push_back(curve);
        } else {
            paint_polylines(painter, curve, layout);
        }
    }
    if (!series.empty()) {
        if (!chart_) chart_ = std::make_unique<SeriesChart>();
        chart_->paint(painter, series, layout);
    }
    for (const Curve& curve : drawing.curves) {
        if ((curve.shape == Shape::marks && !is_under(curve)) || curve.shape == Shape::line)
            paint_marks(painter, curve, layout);
    }
    paint_tags(painter, drawing, layout);
    painter.restore();
}

void FigurePainter::paint(QPainter& painter, const Drawing& drawing, const FigureStyle& figure_style,
                          const FigureLayout& layout) {
    painter.setRenderHints(QPainter::Antialiasing | QPainter::LosslessImageRendering | QPainter::SmoothPixmapTransform);
    painter.setFont(figure_style.font);
    painter.setPen(QPen(figure_style.foreground, 0.8, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.setBrush(Qt::NoBrush);
    if (drawing.kind == View::Kind::table) {
        paint_table(painter, drawing, layout);
    } else if (drawing.kind == View::Kind::scene) {
        painter.save();
        painter.setClipRect(layout.area);
        paint_box(painter, drawing, layout);
        painter.drawImage(layout.area, drawing.scene);
        for (const auto& [point, colour] : drawing.rings)
            paint_mark(painter, layout.place_of(drawing, point), Marker::ring, colour, ring_radius);
        paint_tags(painter, drawing, layout);
        painter.restore();
        if (!figure_style.bare && drawing.camera.zoom < 1.05) paint_box_axes(painter, drawing, layout);
    } else {
        if (drawing.rasters.empty() && !figure_style.titled && !figure_style.bare) paint_grid(painter, layout);
        paint_plane(painter, drawing, layout);
        if (!figure_style.bare) paint_axes(painter, layout);
    }
    if (figure_style.bare) return;
    if (drawing.bar) paint_colour_bar(painter, *drawing.bar, layout);
    paint_legend(painter, layout);
    if (figure_style.titled) paint_title(painter, drawing, layout);
}

void paint_time_cursor(QPainter& painter, double x, const FigureStyle& figure_style, const FigureLayout& layout) {
    if (x <= layout.x.low || x >= layout.x.high) return;
    const double place = layout.place({x, 0}).x();
    painter.setPen(QPen(faded(figure_style.foreground, 150), 1, Qt::DashLine));
    painter.drawLine(QPointF(place, layout.area.top()), QPointF(place, layout.area.bottom()));
}

}  // namespace orrery::ui
