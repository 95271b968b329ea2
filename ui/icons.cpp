#include "ui/icons.hpp"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>

namespace orrery::ui {
namespace {

/// Draws within a square of 16 units.
void draw(QPainter& painter, Icon which) {
    const auto line = [&](std::initializer_list<QPointF> points) { painter.drawPolyline(QPolygonF(points)); };
    const auto solid = [&](const QPolygonF& shape) {
        painter.setBrush(painter.pen().color());
        painter.drawPolygon(shape);
    };
    // clang-format off
    switch (which) {
    case Icon::run:
    case Icon::play: solid({{{4, 2.5}, {13, 8}, {4, 13.5}}}); break;
    case Icon::pause: solid(QRectF(4, 3, 2, 10)); solid(QRectF(10, 3, 2, 10)); break;
    case Icon::stop: solid(QRectF(3.5, 3.5, 9, 9)); break;
    case Icon::first: line({{3.5, 3.5}, {3.5, 12.5}}); solid({{{12.5, 3.5}, {6, 8}, {12.5, 12.5}}}); break;
    case Icon::last: line({{12.5, 3.5}, {12.5, 12.5}}); solid({{{3.5, 3.5}, {10, 8}, {3.5, 12.5}}}); break;
    case Icon::live: line({{1, 8}, {4, 8}, {6, 2.5}, {10, 13.5}, {12, 8}, {15, 8}}); break;
    case Icon::menu: for (const double y : {4, 8, 12}) line({{3, y}, {13, y}}); break;
    case Icon::maximise: line({{9, 3}, {13, 3}, {13, 7}}); line({{3, 9}, {3, 13}, {7, 13}}); line({{13, 3}, {3, 13}}); break;
    case Icon::restore: line({{9.5, 2}, {9.5, 6.5}, {14, 6.5}}); line({{2, 9.5}, {6.5, 9.5}, {6.5, 14}}); break;
    case Icon::close: line({{4, 4}, {12, 12}}); line({{12, 4}, {4, 12}}); break;
    case Icon::up: line({{3.5, 10.5}, {8, 5.5}, {12.5, 10.5}}); break;
    case Icon::down: line({{3.5, 5.5}, {8, 10.5}, {12.5, 5.5}}); break;
    case Icon::duplicate: painter.drawRect(QRectF(6, 6, 7.5, 7.5)); line({{2.5, 10}, {2.5, 2.5}, {10, 2.5}}); break;
    case Icon::reset: painter.drawArc(QRectF(3, 3, 10, 10), 150 * 16, -300 * 16); line({{3, 2}, {3, 6}, {7, 6}}); break;
    case Icon::grid: painter.drawRect(QRectF(2.5, 3, 11, 10)); line({{8, 3}, {8, 13}}); line({{2.5, 8}, {13.5, 8}}); break;
    case Icon::folder: line({{2, 3.5}, {6, 3.5}, {7.5, 5.5}, {14, 5.5}, {14, 12.5}, {2, 12.5}, {2, 3.5}}); break;
    case Icon::slider: line({{1.5, 8}, {14.5, 8}}); solid(QRectF(9, 4.5, 2, 7)); break;
        case Icon::search: painter.drawEllipse(QRectF(2.5, 2.5, 8, 8)); line({{10, 10}, {13.5, 13.5}}); break;
    }
    // clang-format on
}

class DrawnIcon : public QIconEngine {
public:
    explicit DrawnIcon(Icon which) : which_(which) {}

    [[nodiscard]] QIconEngine* clone() const override { return new DrawnIcon(which_); }

    void paint(QPainter* painter, const QRect& place, QIcon::Mode mode, QIcon::State /*state*/) override {
        QColor colour = QGuiApplication::palette().windowText().color();
        colour.setAlpha(mode == QIcon::Disabled ? 60 : 200);
        if (mode != QIcon::Disabled && which_ == Icon::run) colour = {0x2E, 0x9E, 0x4F};
        if (mode != QIcon::Disabled && which_ == Icon::stop) colour = {0xD3, 0x3F, 0x3F};
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->translate(place.topLeft());
        painter->scale(place.width() / 16.0, place.height() / 16.0);
        painter->setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter->setBrush(Qt::NoBrush);
        draw(*painter, which_);
        painter->restore();
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        // So that an outline over its fill is not darker.
        painter.setCompositionMode(QPainter::CompositionMode_Source);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    Icon which_;
};

}  // namespace

QIcon icon(Icon which) {
    return QIcon(new DrawnIcon(which));
}

}  // namespace orrery::ui
