#pragma once

#include <QWidget>

#include "app/devices/benchmark.hpp"
#include "ui/drawing/figure_painter.hpp"

namespace orrery::ui {

/// Time against size, for the CPU and a device, with a line at the crossover.
class BenchmarkChart : public QWidget {
public:
    void show_series(const BenchmarkSeries& series);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::optional<Drawing> drawing_;
    FigurePainter painter_;
};

}  // namespace orrery::ui
