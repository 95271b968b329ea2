#pragma once

#include <array>
#include <vector>
#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

struct BoxLabel {
    QString text;
    QRectF place;
    bool is_upright = false;
};

/// The bounding box of a 3-D view, projected onto the figure, with ticks and labels along three near edges.
struct BoxAxes {
    BoxAxes(const Drawing& of, const Projection& projection, const QFont& font);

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
    Point far{};
    std::array<Ticks, 3> ticks;
    QList<QLineF> lines;  ///< The edges and their ticks.
    std::vector<BoxLabel> labels;

private:
    void add_edge(std::size_t axis, const Point& on_edge, const QFont& font);
    double add_label(BoxLabel label, QSizeF size, QPointF anchor, QPointF outward);
};

}  // namespace orrery::ui
