#pragma once

#include "ui/drawing/figure_layout.hpp"

namespace orrery::ui {

/// What panning, zooming and turning make of a view. Places and shifts are those of the layout.
class Navigation {
public:
    /// The drawing may lag behind the view, whose own ranges then count.
    Navigation(View view, const Drawing& drawing, const FigureLayout& layout);

    /// A scene turns.
    [[nodiscard]] View dragged(QPointF shift) const;

    /// A chart zooms along x, and y follows the data; over its y axis it zooms along y.
    [[nodiscard]] View zoomed(QPointF place, double factor) const;
    [[nodiscard]] View boxed(const QRectF& box) const;
    [[nodiscard]] View reset() const;

private:
    [[nodiscard]] View with(std::optional<Range> x, std::optional<Range> y) const;

    View view_;
    QRectF area_;
    Scale x_scale_, y_scale_;
    Range x_, y_;
};

}  // namespace orrery::ui
