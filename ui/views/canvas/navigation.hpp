#pragma once

#include "ui/drawing/figure_layout.hpp"

namespace orrery::ui {

/// Computes the view after panning, zooming or rotating. Positions and shifts are in the layout's coordinates.
class Navigation {
public:
    /// The drawing may lag behind the view, so the view's own ranges take precedence.
    Navigation(View view, const Drawing& drawing, const FigureLayout& layout);

    /// Pans, or rotates a 3-D scene.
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
