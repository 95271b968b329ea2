#include "ui/devices/benchmark_chart.hpp"

#include <QPainter>

#include "ui/strings.hpp"

namespace orrery::ui {

void BenchmarkChart::show_series(const BenchmarkSeries& series) {
    drawing_.reset();
    update();
    if (series.points.empty()) return;
    Drawing& drawing = drawing_.emplace();
    Range sizes, times;
    const auto add = [&](const QString& label, const auto& seconds_of) {
        QPolygonF points;
        for (const BenchmarkPoint& point : series.points) {
            points.append({std::log10(static_cast<double>(point.size)), std::log10(std::invoke(seconds_of, point))});
            sizes.include(points.back().x());
            times.include(points.back().y());
        }
        const QColor colour = line_colour({}, drawing.curves.size() / 2);
        drawing.curves.push_back({.label = label, .colour = colour, .pieces = {points}});
        drawing.curves.push_back({.shape = Curve::Shape::marks, .colour = colour, .pieces = {points}});
    };
    add("CPU", &BenchmarkPoint::cpu_seconds);
    add(qt(series.found.device).section(' ', 0, 1), &BenchmarkPoint::device_seconds);
    if (!series.vendor_library.empty())
        add("with " + qt(series.vendor_library), [](const BenchmarkPoint& point) { return *point.vendor_seconds; });
    drawing.axes[0] = {.symbol = qt(series.size_unit), .range = sizes.padded(0.05), .scale = Scale::log};
    drawing.axes[1] = {.symbol = "time", .units = "s", .range = times.padded(0.05), .scale = Scale::log};
    if (const std::size_t crossover = crossover_of(series.points); crossover != SIZE_MAX) {
        const double x = std::log10(static_cast<double>(crossover));
        const Range& y = drawing.axes[1].range;
        drawing.curves.push_back({.label = "crossover",
                                  .colour = Qt::gray,
                                  .dashed = true,
                                  .pieces = {QPolygonF({QPointF(x, y.low), QPointF(x, y.high)})}});
    }
}

void BenchmarkChart::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (!drawing_) {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(rect(), Qt::AlignCenter, "Time against size is drawn here.");
        return;
    }
    const FigureStyle figure_style{palette().base().color(), palette().text().color(), font()};
    painter_.paint(painter, *drawing_, figure_style,
                   FigureLayout(*drawing_, figure_style, rect().adjusted(6, 6, -6, -6)));
}

}  // namespace orrery::ui
