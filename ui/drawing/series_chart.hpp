#pragma once

#include <QGraphicsScene>

#include "ui/drawing/figure_layout.hpp"

class QChart;
class QValueAxis;

namespace orrery::ui {

/// Paints a chart's lines and bands with Qt Charts. The axes are painted by the frame that all figures share, so that
/// charts and maps match. GUI thread only.
class SeriesChart {
public:
    SeriesChart();

    void paint(QPainter& painter, const std::vector<Curve>& curves, const FigureLayout& layout);

private:
    QGraphicsScene scene_;
    QChart* chart_;
    QValueAxis *x_, *y_;
};

QPen pen_for(const Curve& curve);

}  // namespace orrery::ui
