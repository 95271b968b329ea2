#pragma once

#include "ui/drawing/figure_layout.hpp"

class QPainter;

namespace orrery::ui {

class SeriesChart;

/// Paints drawings, the same on the screen as into a file. For the window's thread only.
class FigurePainter {
public:
    FigurePainter();
    ~FigurePainter();
    FigurePainter(const FigurePainter&) = delete;
    FigurePainter& operator=(const FigurePainter&) = delete;

    /// The drawing must have no problem.
    void paint(QPainter& painter, const Drawing& drawing, const Look& look, const FigureLayout& layout);

private:
    void paint_plane(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

    std::unique_ptr<SeriesChart> chart_;
};

/// A line across the area, at a scaled x.
void paint_time_cursor(QPainter& painter, double x, const Look& look, const FigureLayout& layout);

}  // namespace orrery::ui
