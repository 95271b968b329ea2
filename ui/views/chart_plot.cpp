#include <QChartView>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QVBoxLayout>
#include <QValueAxis>
#include <cmath>

#include "ui/strings.hpp"
#include "ui/views/layer_values.hpp"
#include "ui/views/plot.hpp"
#include "ui/views/scales.hpp"

namespace orrery::ui {
namespace {

/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array<QRgb, 8> line_colours{0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                           0xD55E00, 0x56B4E9, 0x999999, 0xB8A800};

/// The least and the greatest of each run of points, so that no peak is lost.
QList<QPointF> thinned(const LayerValues& values, bool positive_only) {
    constexpr std::size_t columns = 600;
    const std::size_t count = values.extent(0), run = divide_up(count, columns);
    QList<QPointF> points;
    for (std::size_t first = 0; first < count; first += run) {
        std::vector<QPointF> part;
        for (std::size_t j = first; j < std::min(count, first + run); ++j) {
            if (std::isfinite(values[j]) && (!positive_only || values[j] > 0))
                part.emplace_back(values.axis(0)[j], values[j]);
        }
        if (part.empty()) continue;
        const auto [least, greatest] = std::ranges::minmax_element(part, {}, &QPointF::y);
        points.append(*std::min(least, greatest));
        if (least != greatest) points.append(*std::max(least, greatest));
    }
    return points;
}

/// A quantity that is constant but for rounding is drawn as constant.
void fit(QValueAxis& axis, Range range, double margin, int ticks) {
    const double size = std::max(std::abs(range.low), std::abs(range.high));
    const double room = range.span() > 1e-4 * size ? margin * range.span() : (size > 0 ? 0.1 * size : 1);
    range = {range.low - room, range.high + room};
    axis.setTickType(QValueAxis::TicksFixed);  // Else the old interval is laid over the new range.
    axis.setRange(range.low, range.high);
    axis.setTickInterval(tick_step(range, ticks));
    axis.setTickAnchor(std::round(range.low / axis.tickInterval()) * axis.tickInterval() + 0.0);
    axis.setTickType(QValueAxis::TicksDynamic);
}

class ChartPlot : public Plot {
public:
    explicit ChartPlot(View view) : view_(std::move(view)), chart_(new QChart), x_(new QValueAxis) {
        chart_->setBackgroundVisible(false);
        chart_->setMargins({2, 2, 12, 0});
        chart_->layout()->setContentsMargins(0, 0, 0, 0);
        chart_->legend()->setVisible(view_.layers.size() > 1);
        chart_->legend()->setLabelColor(palette().text().color());
        chart_->legend()->layout()->setContentsMargins(0, 0, 0, 0);
        x_->setLabelFormat("%g");
        if (view_.logarithmic) {
            log_y_ = new QLogValueAxis;
            log_y_->setLabelFormat("%.0e");
        } else {
            y_ = new QValueAxis;
            y_->setLabelFormat("%g");
        }
        QAbstractAxis* vertical = view_.logarithmic ? static_cast<QAbstractAxis*>(log_y_) : y_;
        add_axis(x_, view_.axis_labels[0], Qt::AlignBottom);
        add_axis(vertical, view_.value_label, Qt::AlignLeft);
        for (const Layer& layer : view_.layers) {
            auto* line = new QLineSeries;
            line->setName(qt(layer.label).toHtmlEscaped());
            chart_->addSeries(line);
            line->setPen(
                QPen(QColor(line_colours[lines_.size() % line_colours.size()]), 2, Qt::SolidLine, Qt::RoundCap));
            line->setMarkerSize(3);
            line->attachAxis(x_);
            line->attachAxis(vertical);
            lines_.push_back(line);
        }
        auto* frame = new QChartView(chart_);
        frame->setRenderHint(QPainter::Antialiasing);
        frame->setFrameShape(QFrame::NoFrame);
        frame->setBackgroundBrush(palette().base());
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(frame);
    }

    void draw(const Snapshot& snapshot) override {
        Range x{HUGE_VAL, -HUGE_VAL}, y = x;
        for (std::size_t k = 0; k < lines_.size(); ++k) {
            const auto values = LayerValues::of(view_.layers[k], snapshot);
            const auto points = values ? thinned(*values, view_.logarithmic) : QList<QPointF>();
            for (const QPointF& point : points) {
                x = {std::min(x.low, point.x()), std::max(x.high, point.x())};
                y = {std::min(y.low, point.y()), std::max(y.high, point.y())};
            }
            lines_[k]->setPointsVisible(points.size() < 8);
            lines_[k]->replace(points);
        }
        has_data_ = x.low <= x.high;
        fit(*x_, has_data_ ? x : Range(), 0.02, 6);
        if (y_ != nullptr) {
            fit(*y_, has_data_ ? y : Range(), 0.06, 8);
            return;
        }
        const Range decades =
            has_data_ ? Range{std::floor(std::log10(y.low)), std::floor(std::log10(y.high)) + 1} : Range{-6, 0};
        log_y_->setBase(std::pow(10, std::ceil(decades.span() / 7)));
        log_y_->setRange(0.999 * std::pow(10, decades.low), 1.001 * std::pow(10, decades.high));
    }

    [[nodiscard]] bool has_data() const override { return has_data_; }

private:
    void add_axis(QAbstractAxis* axis, const std::string& title, Qt::Alignment side) {
        QColor faint = palette().text().color();
        faint.setAlpha(35);
        chart_->addAxis(axis, side);
        axis->setTitleText(qt(title).toHtmlEscaped());
        axis->setTitleFont(font());
        axis->setTitleBrush(palette().text());
        axis->setLabelsFont(font());
        axis->setLabelsColor(palette().text().color());
        axis->setTruncateLabels(false);
        axis->setGridLineColor(faint);
    }

    View view_;
    QChart* chart_;
    QValueAxis *x_, *y_ = nullptr;
    QLogValueAxis* log_y_ = nullptr;
    std::vector<QLineSeries*> lines_;
    bool has_data_ = false;
};

}  // namespace

Plot* make_chart_plot(const View& view) {
    return new ChartPlot(view);
}

}  // namespace orrery::ui
