#include "ui/drawing/frame_painter.hpp"

namespace orrery::ui {
namespace {

constexpr double tick_length = FigureLayout::tick_length;

double length_of(const Ticks::Tick& tick) {
    return tick.label.isEmpty() ? tick_length / 2 : tick_length;
}

/// The text reads upwards.
void write_upright(QPainter& painter, QPointF anchor, Qt::Alignment side, const QString& text, double room) {
    painter.save();
    painter.translate(anchor);
    painter.rotate(-90);
    write_at(painter, {}, Qt::AlignHCenter | side, elided(painter.font(), text, room));
    painter.restore();
}

}  // namespace

void paint_grid(QPainter& painter, const FigureLayout& layout) {
    const QRectF& area = layout.area;
    const QPen foreground = painter.pen();
    painter.setPen(QPen(faded(foreground.color(), 24), foreground.widthF()));
    for (const auto& [at, label] : layout.x_ticks.ticks) {
        const double x = layout.place({at, 0}).x();
        if (!label.isEmpty()) painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
    }
    for (const auto& [at, label] : layout.y_ticks.ticks) {
        const double y = layout.place({0, at}).y();
        if (!label.isEmpty()) painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
    }
    painter.setPen(foreground);
}

void paint_axes(QPainter& painter, const FigureLayout& layout) {
    const QRectF& area = layout.area;
    painter.drawRect(area);
    for (const auto& tick : layout.x_ticks.ticks) {
        const QPointF foot(layout.place({tick.at, 0}).x(), area.bottom());
        painter.drawLine(foot, foot + QPointF(0, length_of(tick)));
        write_at(painter, foot + QPointF(0, tick_length), Qt::AlignHCenter | Qt::AlignTop, tick.label);
    }
    for (const auto& tick : layout.y_ticks.ticks) {
        const QPointF foot(area.left(), layout.place({0, tick.at}).y());
        painter.drawLine(foot, foot - QPointF(length_of(tick), 0));
        write_at(painter, foot - QPointF(tick_length + 2, 0), Qt::AlignRight | Qt::AlignVCenter, tick.label);
    }
    write_at(painter, {area.center().x(), area.bottom() + tick_length + layout.line}, Qt::AlignHCenter | Qt::AlignTop,
             layout.x_ticks.title);
    write_upright(painter, {area.left() - layout.y_label_width - 2.5 * tick_length, area.center().y()}, Qt::AlignBottom,
                  layout.y_ticks.title, area.height() + 2 * layout.line);
}

void paint_colour_bar(QPainter& painter, const ColourBar& bar, const FigureLayout& layout) {
    const QRectF& area = layout.bar;
    QImage shades(1, 256, QImage::Format_RGB32);
    for (int k = 0; k < 256; ++k) shades.setPixel(0, 255 - k, (*bar.table)[static_cast<std::size_t>(k)]);
    painter.drawImage(area, shades);
    painter.drawRect(area);
    for (const auto& tick : layout.bar_ticks.ticks) {
        const QPointF foot(area.right(), area.bottom() - area.height() * bar.plot_axis.range.fraction_at(tick.at));
        painter.drawLine(foot, foot + QPointF(length_of(tick), 0));
        write_at(painter, foot + QPointF(tick_length + 2, 0), Qt::AlignLeft | Qt::AlignVCenter, tick.label);
    }
    write_upright(painter, {area.right() + layout.bar_label_width + 2.5 * tick_length, area.center().y()}, Qt::AlignTop,
                  layout.bar_ticks.title, area.height() + 2 * layout.line);
}

void paint_title(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    const QFont plain = painter.font();
    QFont bold = plain;
    bold.setBold(true);
    const double caption = QFontMetricsF(plain).horizontalAdvance(drawing.caption), top = layout.used.top() + 2;
    const double both = text_width(bold, drawing.title) + layout.line + caption;
    const QRectF& span = both <= layout.area.width() && drawing.kind != View::Kind::scene
                             ? layout.area
                             : layout.used.adjusted(4, 0, -4, 0);
    write_at(painter, {span.right(), top}, Qt::AlignRight | Qt::AlignTop, drawing.caption);
    painter.setFont(bold);
    write_at(painter, {span.left(), top}, Qt::AlignLeft | Qt::AlignTop,
             elided(bold, drawing.title, span.width() - caption - layout.line / 2));
    painter.setFont(plain);
}

}  // namespace orrery::ui
