#include "ui/drawing/series_chart.hpp"

#include <QAreaSeries>
#include <QChart>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QPainter>
#include <QValueAxis>
#include <array>

namespace orrery::ui {
namespace {

/// Reuses a chart's series of one type, since creating a series costs far more than replacing its points.
template <class Series>
class Pool {
public:
    Pool(QChart& chart, QAbstractSeries::SeriesType type) : chart_(chart) {
        for (QAbstractSeries* series : chart.series()) {
            if (series->type() == type) all_.push_back(static_cast<Series*>(series));
        }
    }

    ~Pool() {
        for (; taken_ < all_.size(); ++taken_) all_[taken_]->hide();
    }
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    Series& take() {
        if (taken_ == all_.size()) {
            Series* series = all_.emplace_back(new Series);
            if constexpr (std::is_same_v<Series, QAreaSeries>) {
                series->setUpperSeries(new QLineSeries(series));
                series->setLowerSeries(new QLineSeries(series));
            }
            chart_.addSeries(series);
            for (QAbstractAxis* axis : chart_.axes()) series->attachAxis(axis);
        }
        all_[taken_]->show();
        return *all_[taken_++];
    }

private:
    QChart& chart_;
    std::vector<Series*> all_;
    std::size_t taken_ = 0;
};

}  // namespace

QPen pen_for(const Curve& curve) {
    QPen pen(curve.colour, curve.width * (curve.dense ? 1 : 1.6), Qt::SolidLine,
             curve.dense || curve.dashed || curve.line != Layer::Line::solid ? Qt::FlatCap : Qt::RoundCap,
             Qt::RoundJoin);
    static const std::array<QList<double>, 4> dashes{{{}, {4, 2}, {1, 1.5}, {4, 1.5, 1, 1.5}}};
    if (curve.line != Layer::Line::solid && !curve.dense)
        pen.setDashPattern(dashes[static_cast<std::size_t>(curve.line)]);
    if (curve.dashed && !curve.dense)
        pen.setDashPattern(curve.line == Layer::Line::solid ? QList<double>{3, 2} : QList<double>{1, 3});
    if (curve.dashed && curve.dense) pen.setColor(curve.colour.lighter(170));
    return pen;
}

SeriesChart::SeriesChart() : chart_(new QChart), x_(new QValueAxis), y_(new QValueAxis) {
    scene_.setItemIndexMethod(QGraphicsScene::NoIndex);
    scene_.addItem(chart_);
    chart_->setBackgroundVisible(false);
    chart_->legend()->hide();
    chart_->setMargins({});
    chart_->layout()->setContentsMargins(0, 0, 0, 0);
    for (const auto& [axis, side] : {std::pair{x_, Qt::AlignBottom}, {y_, Qt::AlignLeft}}) {
        axis->setRange(0, 1);
        axis->hide();
        chart_->addAxis(axis, side);
    }
}

// The series hold fractions of the area, because Qt Charts treats ranges as small as femtoseconds as empty.
void SeriesChart::paint(QPainter& painter, const std::vector<Curve>& curves, const FigureLayout& layout) {
    const QRectF own({}, layout.area.size());
    if (chart_->geometry() != own) {
        chart_->setMinimumSize(1, 1);
        chart_->setGeometry(own);
        chart_->layout()->activate();
    }
    const auto shares = [&](QPolygonF points) {
        for (QPointF& point : points) {
            const QPointF place = layout.place(point) - layout.area.bottomLeft();
            point = {place.x() / own.width(), -place.y() / own.height()};
        }
        return points;
    };
    {
        Pool<QLineSeries> lines(*chart_, QAbstractSeries::SeriesTypeLine);
        Pool<QAreaSeries> bands(*chart_, QAbstractSeries::SeriesTypeArea);
        for (const Curve& curve : curves) {
            for (std::size_t k = 0; k < curve.pieces.size(); k += curve.shape == Curve::Shape::band ? 2 : 1) {
                if (curve.pieces[k].size() < 2) continue;
                if (curve.shape == Curve::Shape::line) {
                    QLineSeries& line = lines.take();
                    // With a solid pen, Qt Charts draws each segment separately and the joints show. One very long dash
                    // draws a single path.
                    QPen pen = pen_for(curve);
                    if (pen.style() == Qt::SolidLine && !curve.dense) pen.setDashPattern({1e7, 1});
                    line.setPen(pen);
                    line.replace(shares(curve.pieces[k]));
                } else {
                    QAreaSeries& band = bands.take();
                    band.setPen(Qt::NoPen);
                    band.setBrush(QColor(curve.colour.red(), curve.colour.green(), curve.colour.blue(), 60));
                    band.lowerSeries()->replace(shares(curve.pieces[k]));
                    band.upperSeries()->replace(shares(curve.pieces[k + 1]));
                }
            }
        }
    }
    scene_.render(&painter, layout.area, chart_->plotArea(), Qt::IgnoreAspectRatio);
}

}  // namespace orrery::ui
