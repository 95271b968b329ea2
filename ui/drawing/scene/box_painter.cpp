#include "ui/drawing/frame_painter.hpp"

namespace orrery::ui {
namespace {

/// The bounding box of a 3-D view, projected onto the figure.
struct ProjectedBox {
    ProjectedBox(const Drawing& of, const FigureLayout& layout) : drawing(of), project(layout.projection(of)) {
        for (std::size_t axis = 0; axis < 3; ++axis) far[axis] = project.toward_eye[axis] > 0 ? 0 : drawing.box[axis];
        for (std::size_t axis = 0; axis < 3; ++axis) {
            lengths[axis] = QLineF(project({}), project(moved({}, axis, drawing.box[axis]))).length();
            ticks[axis] = ticks_of(drawing.axes[axis], std::max(2, qRound(lengths[axis] / (2.8 * layout.line))));
            std::erase_if(ticks[axis].ticks, [](const Ticks::Tick& tick) { return tick.label.isEmpty(); });
        }
    }

    static Point moved(Point point, std::size_t axis, double to) {
        point[axis] = to;
        return point;
    }

    [[nodiscard]] double near(std::size_t axis) const { return drawing.box[axis] - far[axis]; }
    [[nodiscard]] double place(std::size_t axis, double value) const {
        return drawing.box[axis] * drawing.axes[axis].range.fraction_at(value);
    }

    const Drawing& drawing;
    Projection project;
    Point far{}, lengths{};
    std::array<Ticks, 3> ticks;
};

/// Draws text with its near edge at `anchor`, extending towards `outward`. Returns its extent in that direction.
double write_beyond(QPainter& painter, QPointF anchor, QPointF outward, const QString& text) {
    const QSizeF half = QFontMetricsF(painter.font()).size(Qt::TextSingleLine, text) / 2;
    const double reach = std::abs(outward.x()) * half.width() + std::abs(outward.y()) * half.height() * 0.8;
    write_at(painter, anchor + reach * outward, Qt::AlignCenter, text);
    return 2 * reach;
}

void paint_edge(QPainter& painter, const ProjectedBox& box, std::size_t axis, const Point& on_edge, double line) {
    if (box.lengths[axis] < 1.5 * line) return;
    const QLineF edge(box.project(ProjectedBox::moved(on_edge, axis, 0)),
                      box.project(ProjectedBox::moved(on_edge, axis, box.drawing.box[axis])));
    QPointF outward = QPointF(edge.dy(), -edge.dx()) / edge.length();
    if (QPointF::dotProduct(outward, edge.center() - box.project.centre) < 0) outward = -outward;
    painter.drawLine(edge);
    double reach = 0;
    for (const auto& [at, label] : box.ticks[axis].ticks) {
        const QPointF foot = box.project(ProjectedBox::moved(on_edge, axis, box.place(axis, at)));
        painter.drawLine(foot, foot + FigureLayout::tick_length * outward);
        // At a corner the label would collide with one of the next edge.
        if (std::min(QLineF(foot, edge.p1()).length(), QLineF(foot, edge.p2()).length()) > line / 3 || axis == 2)
            reach = std::max(reach,
                             write_beyond(painter, foot + 1.5 * FigureLayout::tick_length * outward, outward, label));
    }
    const QPointF anchor = edge.center() + (reach + 2.2 * FigureLayout::tick_length) * outward;
    if (axis < 2) {
        write_beyond(painter, anchor, outward, box.ticks[axis].title);
        return;
    }
    painter.save();
    painter.translate(anchor);
    painter.rotate(-90);
    write_at(painter, {}, Qt::AlignHCenter | Qt::AlignBottom, box.ticks[axis].title);
    painter.restore();
}

void paint_triad(QPainter& painter, const ProjectedBox& box, const FigureLayout& layout) {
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
    const ProjectedBox box(drawing, layout);
    const QColor foreground = painter.pen().color();
    painter.save();
    painter.setBrush(faded(foreground, 10));
    for (std::size_t across = 0; across < 3; ++across) {
        const std::size_t u = (across + 1) % 3, v = (across + 2) % 3;
        const Point along_u = ProjectedBox::moved(box.far, u, box.near(u)),
                    along_v = ProjectedBox::moved(box.far, v, box.near(v));
        painter.setPen(QPen(faded(foreground, 80), 0.8));
        painter.drawPolygon(
            QPolygonF({box.project(box.far), box.project(along_u),
                       box.project(ProjectedBox::moved(along_u, v, box.near(v))), box.project(along_v)}));
        painter.setPen(QPen(faded(foreground, 28), 0.8));
        for (const auto& [axis, other_end] : {std::pair{u, along_v}, {v, along_u}}) {
            for (const auto& tick : box.ticks[axis].ticks) {
                const double at = box.place(axis, tick.at);
                painter.drawLine(box.project(ProjectedBox::moved(box.far, axis, at)),
                                 box.project(ProjectedBox::moved(other_end, axis, at)));
            }
        }
    }
    painter.restore();
}

void paint_box_axes(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    const ProjectedBox box(drawing, layout);
    const Point x_edge = ProjectedBox::moved(box.far, 1, box.near(1)),
                y_edge = ProjectedBox::moved(box.far, 0, box.near(0));
    paint_edge(painter, box, 0, x_edge, layout.line);
    paint_edge(painter, box, 1, y_edge, layout.line);
    paint_edge(painter, box, 2, box.project(x_edge).x() < box.project(y_edge).x() ? x_edge : y_edge, layout.line);
    // A figure for print has labelled axes, and needs no triad.
    if (!layout.is_titled) paint_triad(painter, box, layout);
}

}  // namespace orrery::ui
