#include "ui/drawing/scene/box_axes.hpp"

#include <QFontMetricsF>
#include <algorithm>
#include <cmath>
#include <utility>
#include "ui/drawing/figure_layout.hpp"
#include "ui/drawing/math_text.hpp"

namespace orrery::ui {

BoxAxes::BoxAxes(const Drawing& of, const Projection& projection, const QFont& font)
    : drawing(of), project(projection) {
    for (std::size_t axis = 0; axis < 3; ++axis) far[axis] = project.toward_eye[axis] > 0 ? 0 : drawing.box[axis];
    const Point x_edge = moved(far, 1, near(1)), y_edge = moved(far, 0, near(0));
    add_edge(0, x_edge, font);
    add_edge(1, y_edge, font);
    add_edge(2, project(x_edge).x() < project(y_edge).x() ? x_edge : y_edge, font);
}

// Its near edge is at `anchor`. Returns its extent towards `outward`.
double BoxAxes::add_label(BoxLabel label, QSizeF size, QPointF anchor, QPointF outward) {
    const double reach = std::abs(outward.x()) * size.width() + std::abs(outward.y()) * size.height() * 0.8;
    label.place.setSize(size);
    label.place.moveCenter(anchor + reach / 2 * outward);
    labels.push_back(std::move(label));
    return reach;
}

void BoxAxes::add_edge(std::size_t axis, const Point& on_edge, const QFont& font) {
    constexpr double tick_length = FigureLayout::tick_length;
    const double line = QFontMetricsF(font).height();
    const QLineF edge(project(moved(on_edge, axis, 0)), project(moved(on_edge, axis, drawing.box[axis])));
    ticks[axis] = ticks_of(drawing.axes[axis], std::max(2, qRound(edge.length() / (2.8 * line))));
    std::erase_if(ticks[axis].ticks, [](const Ticks::Tick& tick) { return tick.label.isEmpty(); });
    if (edge.length() < 1.5 * line) return;
    QPointF outward = QPointF(edge.dy(), -edge.dx()) / edge.length();
    if (QPointF::dotProduct(outward, edge.center() - project.centre) < 0) outward = -outward;
    lines.append(edge);
    double reach = 0;
    for (const auto& [at, label] : ticks[axis].ticks) {
        const QPointF foot = project(moved(on_edge, axis, place(axis, at)));
        lines.append({foot, foot + tick_length * outward});
        // At a corner the label would collide with one of the next edge.
        if (std::min(QLineF(foot, edge.p1()).length(), QLineF(foot, edge.p2()).length()) > line / 3 || axis == 2)
            reach = std::max(reach, add_label({label}, {text_width(font, label), line},
                                              foot + 1.5 * tick_length * outward, outward));
    }
    const QSizeF title(text_width(font, ticks[axis].title), line);
    add_label({ticks[axis].title, {}, axis == 2}, axis == 2 ? title.transposed() : title,
              edge.center() + (reach + 2.2 * tick_length) * outward, outward);
}

}  // namespace orrery::ui
