#include "ui/drawing/figure_layout.hpp"

#include <QFontMetricsF>
#include <algorithm>
#include "ui/drawing/math_text.hpp"
#include "ui/drawing/scene/box_axes.hpp"

namespace orrery::ui {
namespace {

double widest(const Ticks& ticks, const QFontMetricsF& metrics) {
    double width = 0;
    for (const auto& tick : ticks.ticks) width = std::max(width, metrics.horizontalAdvance(tick.label));
    return width;
}

}  // namespace

FigureLayout::FigureLayout(const Drawing& drawing, const FigureStyle& figure_style, const QRectF& bounds)
    : is_titled(figure_style.titled),
      line(QFontMetricsF(figure_style.font).height()),
      area(bounds),
      used(bounds),
      x(drawing.axes[0].range),
      y(drawing.axes[1].range) {
    const bool is_scene = drawing.kind == View::Kind::scene;
    if (figure_style.bare) {
        const double proportion = x.span() / y.span();
        if (drawing.keeps_aspect_ratio)
            area.setSize(QSizeF(proportion, 1).scaled(bounds.size(), Qt::KeepAspectRatioByExpanding));
        area.moveCenter(bounds.center());
        box_room_ = area.adjusted(4, 4, -4, -4);
        return;
    }
    const QFontMetricsF metrics(figure_style.font);
    const double digit = metrics.horizontalAdvance('0'), gap = line / 2;
    const bool has_title = figure_style.titled && !(drawing.title + drawing.caption).isEmpty();
    const double title_height = has_title ? 1.1 * line : 0;
    if (drawing.kind == View::Kind::table) {
        area.adjust(gap, title_height + gap, -gap, -gap);
        return;
    }
    const int rows = std::max(2, qRound((bounds.height() - 3 * line) / (2.6 * line)));
    y_ticks = ticks_of(drawing.axes[1], rows);
    y_label_width = widest(y_ticks, metrics);
    // On the screen the margins have spare room, so that the area stays still while its labels change.
    const double least_labels = figure_style.titled ? 0 : 4 * digit;
    double left = is_scene ? 0 : 1.4 * line + std::max(y_label_width, least_labels) + 2 * tick_length;
    double right = is_scene ? 0 : std::max(2 * digit, widest(ticks_of(drawing.axes[0], 8), metrics) / 2 + 1);
    if (drawing.bar) {
        bar_ticks = ticks_of(drawing.bar->plot_axis, rows);
        bar_label_width = widest(bar_ticks, metrics);
        right = gap + bar_width + 2 * tick_length + std::max(bar_label_width, least_labels) + 1.4 * line;
    }
    margins = {left, 0, right, 0};
    if (figure_style.titled) y_label_width += std::max(drawing.least_margins.left() - left, 0.0);
    left = std::max(left, drawing.least_margins.left());
    right = std::max(right, drawing.least_margins.right());
    const double legend_height = lay_out_legend(drawing, figure_style, bounds.width() - left - right);
    margins.setTop(title_height + legend_height + (is_scene ? 0 : gap));
    area.adjust(left, std::max(margins.top(), drawing.least_margins.top()), -right,
                is_scene ? 0 : -(2.2 * line + tick_length));
    area.setSize(area.size().expandedTo({8, 8}));
    if (drawing.keeps_aspect_ratio) fit_aspect_ratio(x.span() / y.span());
    area = area.toRect();
    // Above a narrowed area, the legend keeps the width that it was laid out for.
    double legend_left = area.left();
    for (const LegendEntry& entry : legend) {
        const double end = entry.place.x() + legend_sample + text_width(figure_style.font, entry.style.label);
        legend_left = std::min(legend_left, std::max(bounds.right() - right - end, bounds.left() + left));
    }
    if (legend_left < area.left()) {
        used.setLeft(std::min(used.left(), legend_left));
        used.setRight(bounds.right());
    }
    for (LegendEntry& entry : legend) entry.place += QPointF(legend_left, area.top() - legend_height - gap / 2);

    x_ticks = ticks_of(drawing.axes[0], std::max(2, qRound(area.width() / (3 * line))));
    const int fitting = static_cast<int>(area.width() / (widest(x_ticks, metrics) + 2.5 * digit));
    if (std::ssize(x_ticks.ticks) > fitting) x_ticks = ticks_of(drawing.axes[0], std::max(1, fitting - 1));
    if (area.height() < 2 * line * rows)
        y_ticks = ticks_of(drawing.axes[1], std::max(2, qRound(area.height() / (2.2 * line))));
    bar = {area.right() + gap, area.top(), bar_width, area.height()};
    if (is_scene) bar.adjust(0, 0.12 * area.height(), 0, -0.12 * area.height());
    if (drawing.bar && bar.height() < 2 * line * rows)
        bar_ticks = ticks_of(drawing.bar->plot_axis, std::max(2, qRound(bar.height() / (2.2 * line))));
    if (is_scene) fit_box(drawing, figure_style.font);
}

// The labels move with the box, so it shrinks until they fit.
void FigureLayout::fit_box(const Drawing& drawing, const QFont& font) {
    const QRectF room = box_room_ = area.adjusted(2, 2, -2, -2);
    Camera camera = drawing.camera;
    camera.zoom = 1;
    for (int step = 0; step < 12; ++step) {
        QRectF taken;
        for (const BoxLabel& label : BoxAxes(drawing, {drawing.box, camera, box_room_}, font).labels)
            taken |= label.place;
        if (taken.isNull() || room.adjusted(-1, -1, 1, 1).contains(taken)) return;
        const auto excess = [](double beyond) { return beyond > 0 ? 1.3 * beyond + 1 : 0; };
        box_room_.adjust(excess(room.left() - taken.left()), excess(room.top() - taken.top()),
                         -excess(taken.right() - room.right()), -excess(taken.bottom() - room.bottom()));
    }
}

void FigureLayout::fit_aspect_ratio(double proportion) {
    const QSizeF spare = (area.size() - QSizeF(proportion, 1).scaled(area.size(), Qt::KeepAspectRatio)) / 2;
    for (QRectF* rectangle : {&area, &used})
        rectangle->adjust(spare.width(), spare.height(), -spare.width(), -spare.height());
}

double FigureLayout::lay_out_legend(const Drawing& drawing, const FigureStyle& figure_style, double width) {
    const auto add = [&](const Curve& curve) {
        if (!curve.label.trimmed().isEmpty() && (curve.shape != Curve::Shape::region || !curve.pieces[0].isEmpty()))
            legend.push_back({{curve.shape, curve.label, QColor(curve.colour.rgb()), curve.dashed, false, curve.marker,
                               curve.line, curve.width, curve.marked}});
    };
    std::ranges::for_each(drawing.curves, add);
    if (!drawing.other_name.isEmpty()) {
        add({.label = drawing.name, .colour = figure_style.foreground});
        add({.label = drawing.other_name, .colour = figure_style.foreground, .dashed = true});
    }
    QPointF next(0, line / 2);
    for (LegendEntry& entry : legend) {
        const double own = legend_sample + text_width(figure_style.font, entry.style.label);
        if (next.x() > 0 && next.x() + own > width) next = {0, next.y() + line};
        entry.place = next;
        next.rx() += own + 0.7 * line;
    }
    return legend.empty() ? 0 : next.y() + line / 2;
}

QPointF FigureLayout::place(QPointF point) const {
    // Far outside the area, including a logarithm's −∞, only the direction matters.
    const auto near = [](double fraction) { return std::clamp(fraction, -20.0, 20.0); };
    return {area.left() + area.width() * near(x.fraction_at(point.x())),
            area.bottom() - area.height() * near(y.fraction_at(point.y()))};
}

QPointF FigureLayout::place_of(const Drawing& drawing, Point values) const {
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = scaled(drawing.axes[k].scale, values[k]);
    if (drawing.kind != View::Kind::scene) return place({values[0], values[1]});
    for (std::size_t k = 0; k < values.size(); ++k)
        values[k] = drawing.box[k] * drawing.axes[k].range.fraction_at(values[k]);
    return projection(drawing)(values);
}

QPointF FigureLayout::point_at(QPointF place) const {
    return {x.at((place.x() - area.left()) / area.width()), y.at((area.bottom() - place.y()) / area.height())};
}

}  // namespace orrery::ui
