#pragma once

#include "ui/drawing/figure_layout.hpp"

class QPainter;

namespace orrery::ui {

class SeriesChart;

/// Paints drawings, identically on the screen and into a file. GUI thread only.
class FigurePainter {
public:
    FigurePainter();
    ~FigurePainter();
    FigurePainter(const FigurePainter&) = delete;
    FigurePainter& operator=(const FigurePainter&) = delete;

    /// The drawing's `problem` must be empty.
    void paint(QPainter& painter, const Drawing& drawing, const FigureStyle& figure_style, const FigureLayout& layout);

private:
    void paint_plane(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

    std::unique_ptr<SeriesChart> chart_;
};

/// A line across the area, at a scaled x.
void paint_time_cursor(QPainter& painter, double x, const FigureStyle& figure_style, const FigureLayout& layout);

}  // namespace orrery::ui
