#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// The positions of a figure's parts.
struct FigureLayout {
    static constexpr double tick_length = 4, bar_width = 10, legend_sample = 20;

    struct LegendEntry {
        Curve style;
        QPointF place;  ///< The left end of its sample.
    };

    FigureLayout(const Drawing& drawing, const FigureStyle& figure_style, const QRectF& bounds);

    /// Converts scaled values to figure coordinates, and back.
    [[nodiscard]] QPointF place(QPointF point) const;
    [[nodiscard]] QPointF point_at(QPointF place) const;

    /// The figure coordinates of a data point, in 2-D or 3-D.
    [[nodiscard]] QPointF place_of(const Drawing& drawing, Point values) const;
    [[nodiscard]] Projection projection(const Drawing& drawing) const {
        return {drawing.box, drawing.camera, box_room_};
    }

    bool is_titled;
    double line;        ///< The height of a line of text.
    QRectF area, bar;   ///< The data area and the colour bar.
    QRectF used;        ///< Includes all labels. Smaller than the bounds if the aspect ratio is fixed.
    QMarginsF margins;  ///< What its own labels need to the left, above and to the right.
    Range x, y;
    Ticks x_ticks, y_ticks, bar_ticks;
    double y_label_width = 0, bar_label_width = 0;
    std::vector<LegendEntry> legend;

private:
    double lay_out_legend(const Drawing& drawing, const FigureStyle& figure_style, double width);
    void fit_aspect_ratio(double proportion);
    void fit_box(const Drawing& drawing, const QFont& font);

    QRectF box_room_;
};

}  // namespace orrery::ui
