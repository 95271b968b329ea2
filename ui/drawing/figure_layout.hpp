#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// Where the parts of a figure go.
struct FigureLayout {
    static constexpr double tick_length = 4, bar_width = 10, legend_sample = 20;

    struct LegendEntry {
        Curve style;
        QPointF place;  ///< The left end of its sample.
    };

    FigureLayout(const Drawing& drawing, const Look& look, const QRectF& bounds);

    /// From scaled values to the figure, and back.
    [[nodiscard]] QPointF place(QPointF point) const;
    [[nodiscard]] QPointF point_at(QPointF place) const;

    /// Of a point at these values of the axes, in a plane or in a scene.
    [[nodiscard]] QPointF place_of(const Drawing& drawing, Point values) const;
    [[nodiscard]] Projection projection(const Drawing& drawing) const {
        return {drawing.box, drawing.camera, box_room_};
    }

    bool is_titled;
    double line;       ///< The height of a line of text.
    QRectF area, bar;  ///< Of the data, and of the colour bar.
    QRectF used;       ///< With all labels. It is smaller than the bounds if the area keeps its proportion.
    Range x, y;
    Ticks x_ticks, y_ticks, bar_ticks;
    double y_label_width = 0, bar_label_width = 0;
    std::vector<LegendEntry> legend;

private:
    double lay_legend(const Drawing& drawing, const Look& look, double width);
    void keep_proportion(double proportion);

    QRectF box_room_;
};

}  // namespace orrery::ui
