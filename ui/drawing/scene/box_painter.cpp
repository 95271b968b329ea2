#include "ui/drawing/frame_painter.hpp"
#include "ui/drawing/scene/box_axes.hpp"

namespace orrery::ui {
namespace {

void paint_triad(QPainter& painter, const BoxAxes& box, const FigureLayout& layout) {
    const QPointF origin = layout.area.bottomLeft() + QPointF(1.9, -1.7) * layout.line;
    constexpr std::array<QRgb, 3> colours{0xD55E00, 0x009E73, 0x2F8FD0};
    painter.save();
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const QPointF arm = layout.line * QPointF(box.project.right[axis], -box.project.up[axis]);
        painter.setPen(QPen(QColor(colours[axis]), 1.5));
        painter.drawLine(origin, origin + arm);
        write_at(painter, origin + 1.5 * arm, Qt::AlignCenter, QString("xyz"[axis]));
    }
    painter.restore();
}

}  // namespace

void paint_box(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    const BoxAxes box(drawing, layout.projection(drawing), painter.font());
    const QColor foreground = painter.pen().color();
    painter.save();
    painter.setBrush(faded(foreground, 10));
    for (std::size_t across = 0; across < 3; ++across) {
        const std::size_t u = (across + 1) % 3, v = (across + 2) % 3;
        const Point along_u = BoxAxes::moved(box.far, u, box.near(u)),
                    along_v = BoxAxes::moved(box.far, v, box.near(v));
        painter.setPen(QPen(faded(foreground, 80), 0.8));
        painter.drawPolygon(QPolygonF({box.project(box.far), box.project(along_u),
                                       box.project(BoxAxes::moved(along_u, v, box.near(v))), box.project(along_v)}));
        painter.setPen(QPen(faded(foreground, 28), 0.8));
        for (const auto& [axis, other_end] : {std::pair{u, along_v}, {v, along_u}}) {
            for (const auto& tick : box.ticks[axis].ticks) {
                const double at = box.place(axis, tick.at);
                painter.drawLine(box.project(BoxAxes::moved(box.far, axis, at)),
                                 box.project(BoxAxes::moved(other_end, axis, at)));
            }
        }
    }
    painter.restore();
}

void paint_box_axes(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    const BoxAxes box(drawing, layout.projection(drawing), painter.font());
    painter.drawLines(box.lines);
    for (const auto& [text, place, is_upright] : box.labels) {
        painter.save();
        painter.translate(place.center());
        if (is_upright) painter.rotate(-90);
        write_at(painter, {}, Qt::AlignCenter, text);
        painter.restore();
    }
    // A figure for print has labelled axes, and needs no triad.
    if (!layout.is_titled) paint_triad(painter, box, layout);
}

}  // namespace orrery::ui
