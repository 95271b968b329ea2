#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>
#include <numbers>

#include "ui/strings.hpp"
#include "ui/views/layer_values.hpp"
#include "ui/views/plot.hpp"
#include "ui/views/scales.hpp"

namespace orrery::ui {
namespace {

constexpr double pi = std::numbers::pi, tick_length = 4, bar_width = 12, gap = 10;

/// A map with physical axes in true proportion, and a colour bar. A phase is dimmed where its modulus is small.
/// Painted by Qt alone: that takes a twentieth of the time of a VTK image, and needs no OpenGL.
class ImagePlot : public Plot {
public:
    explicit ImagePlot(View view) : view_(std::move(view)), is_phase_(view_.layers[0].part == Layer::Part::phase) {}

    void draw(const Snapshot& snapshot) override {
        values_ = LayerValues::of(view_.layers[0], snapshot);
        if (values_) colour_in(*values_);
        update();
    }

    [[nodiscard]] bool has_data() const override { return values_.has_value(); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (!values_) return;
        QPainter painter(this);
        painter.setPen(palette().text().color());
        const QRectF area = map_area();
        if (area.width() < 1 || area.height() < 1) return;
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(area, image_);
        painter.drawRect(area);
        paint_axes(painter, area);
        paint_colour_bar(painter, {area.right() + gap, area.top(), bar_width, area.height()});
    }

    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip || !values_) return Plot::event(event);
        const auto* help = static_cast<QHelpEvent*>(event);
        const QRectF area = map_area();
        if (!area.contains(help->pos())) return true;
        const auto index_at = [&](std::size_t axis, double fraction) {
            return std::min(values_->extent(axis) - 1,
                            static_cast<std::size_t>(fraction * static_cast<double>(values_->extent(axis))));
        };
        const std::size_t x = index_at(0, (help->x() - area.left()) / area.width()),
                          y = index_at(1, (area.bottom() - help->y()) / area.height());
        const auto line = [](const std::string& name, double value) { return qt(name) + " = " + tick_label(value); };
        const QStringList lines{line(view_.axis_labels[0], values_->axis(0)[x]),
                                line(view_.axis_labels[1], values_->axis(1)[y]),
                                line(view_.value_label, (*values_)[y * values_->extent(0) + x])};
        QToolTip::showText(help->globalPos(), as_rich_text(lines.join('\n')), this);
        return true;
    }

private:
    void colour_in(const LayerValues& values) {
        constexpr std::size_t most_pixels = 768;
        const std::size_t nx = values.extent(0), ny = values.extent(1), skip_x = divide_up(nx, most_pixels),
                          skip_y = divide_up(ny, most_pixels);
        image_ = QImage(static_cast<int>(nx / skip_x), static_cast<int>(ny / skip_y), QImage::Format_RGB32);
        const auto for_each_pixel = [&](auto visit) {
            for (int row = 0; row < image_.height(); ++row) {
                auto* pixels = reinterpret_cast<QRgb*>(image_.scanLine(image_.height() - 1 - row));
                for (std::size_t x = 0; x < nx / skip_x; ++x)
                    visit(pixels[x], static_cast<std::size_t>(row) * skip_y * nx + x * skip_x);
            }
        };
        const auto size_at = [&](std::size_t index) {
            return is_phase_ ? std::norm(values.raw(index)) : values[index];
        };
        Range sizes{HUGE_VAL, -HUGE_VAL};
        for_each_pixel([&](QRgb&, std::size_t index) {
            if (const double size = size_at(index); std::isfinite(size))
                sizes = {std::min(sizes.low, size), std::max(sizes.high, size)};
        });
        // From zero if that is near, and never so narrow that rounding shows as a pattern.
        if (sizes.low > 0 && sizes.low < 0.1 * sizes.high) sizes.low = 0;
        if (sizes.span() < 1e-3 * std::abs(sizes.high))
            sizes = {sizes.low - 0.1 * std::abs(sizes.low), sizes.high + 0.1 * std::abs(sizes.high)};
        if (!std::isnormal(sizes.span())) sizes = {};
        for_each_pixel([&](QRgb& pixel, std::size_t index) {
            pixel = is_phase_ ? cyclic_colour(values[index], std::sqrt(1.5 * size_at(index) / sizes.high))
                              : sequential_colour(sizes.fraction_at(values[index]));
        });
        colours_ = is_phase_ ? Range{-pi, pi} : sizes;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            extents_[axis] = {values.axis(axis).front() - values.spacing(axis) / 2,
                              values.axis(axis).back() + values.spacing(axis) / 2};
        }
    }

    /// The margins are fixed, so that the map stays still while its labels change.
    [[nodiscard]] QRectF map_area() const {
        const double line = fontMetrics().height(), digit = fontMetrics().horizontalAdvance('0');
        const QRectF room = QRectF(rect()).adjusted(line + 5 * digit + gap, 1.6 * line,
                                                    -(2 * gap + bar_width + 7 * digit), -(2 * line + gap));
        const double proportion = std::clamp(extents_[0].span() / extents_[1].span(), 0.125, 8.0);
        QRectF area({}, QSizeF(proportion, 1).scaled(room.size(), Qt::KeepAspectRatio));
        area.moveCenter(room.center());
        return area.toRect();
    }

    static void write_at(QPainter& painter, QPointF anchor, Qt::Alignment side, const QString& text) {
        painter.drawText(QRectF(anchor, QSizeF()), static_cast<int>(side) | Qt::TextDontClip, text);
    }

    void paint_axes(QPainter& painter, const QRectF& area) const {
        const double line = fontMetrics().height();
        for (const double tick : ticks_in(extents_[0], qRound(area.width() / (3 * line)))) {
            const QPointF foot(area.left() + area.width() * extents_[0].fraction_at(tick), area.bottom());
            painter.drawLine(foot, foot + QPointF(0, tick_length));
            write_at(painter, foot + QPointF(0, tick_length), Qt::AlignHCenter | Qt::AlignTop, tick_label(tick));
        }
        double widest = 0;
        for (const double tick : ticks_in(extents_[1], qRound(area.height() / (3 * line)))) {
            const QPointF foot(area.left(), area.bottom() - area.height() * extents_[1].fraction_at(tick));
            painter.drawLine(foot, foot - QPointF(tick_length, 0));
            write_at(painter, foot - QPointF(tick_length + 2, 0), Qt::AlignRight | Qt::AlignVCenter, tick_label(tick));
            widest = std::max<double>(widest, fontMetrics().horizontalAdvance(tick_label(tick)));
        }
        write_at(painter, {area.center().x(), area.bottom() + tick_length + line}, Qt::AlignHCenter | Qt::AlignTop,
                 qt(view_.axis_labels[0]));
        write_at(painter, {area.left() - widest - gap - tick_length, area.center().y()},
                 Qt::AlignRight | Qt::AlignVCenter, qt(view_.axis_labels[1]));
    }

    void paint_colour_bar(QPainter& painter, const QRectF& bar) const {
        QImage shades(1, 256, QImage::Format_RGB32);
        for (int k = 0; k < 256; ++k)
            shades.setPixel(0, 255 - k,
                            is_phase_ ? cyclic_colour(2 * pi * k / 255 - pi) : sequential_colour(k / 255.0));
        painter.drawImage(bar, shades);
        painter.drawRect(bar);
        const auto ticks = is_phase_
                               ? std::vector{-pi, 0.0, pi}
                               : ticks_in(colours_, std::max(2, qRound(bar.height() / (2.5 * fontMetrics().height()))));
        for (const double tick : ticks) {
            const QPointF foot(bar.right(), bar.bottom() - bar.height() * colours_.fraction_at(tick));
            const QString label = is_phase_ && tick != 0 ? QString(tick < 0 ? "−π" : "π") : tick_label(tick);
            painter.drawLine(foot, foot + QPointF(tick_length, 0));
            write_at(painter, foot + QPointF(tick_length + 2, 0), Qt::AlignLeft | Qt::AlignVCenter, label);
        }
        write_at(painter, {bar.center().x(), bar.top() - 0.5 * fontMetrics().height()},
                 Qt::AlignHCenter | Qt::AlignBottom, qt(view_.value_label));
    }

    View view_;
    bool is_phase_;
    std::optional<LayerValues> values_;
    QImage image_;
    Range colours_;
    std::array<Range, 2> extents_;
};

}  // namespace

Plot* make_image_plot(const View& view) {
    return new ImagePlot(view);
}

}  // namespace orrery::ui
