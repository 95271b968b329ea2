#include <QMouseEvent>

#include "ui/views/canvas/canvas.hpp"

namespace orrery::ui {
namespace {

constexpr double min_drag = 3, click_radius = 14;

}  // namespace

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (!figure_ || event->button() != Qt::LeftButton) return;
    Drag::Kind kind = Drag::Kind::move;
    if (event->modifiers() == Qt::ShiftModifier && drawing_->kind != View::Kind::scene) kind = Drag::Kind::box;
    if (event->modifiers() == Qt::ControlModifier && !drawing_->rasters.empty()) kind = Drag::Kind::cut;
    drag_ = {kind, event->position(), navigation()};
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    cursor_ = event->position();
    if (drag_ && drag_->kind == Drag::Kind::move) Q_EMIT reframed(drag_->navigation.dragged(*cursor_ - drag_->start));
    update();
}

void Canvas::click(QPointF place) {
    std::optional<std::pair<std::string, std::size_t>> nearest;
    double least = click_radius;
    for (const auto& [selector, picks] : *drawing_->picks) {
        for (const auto& [point, index] : picks) {
            const double distance = QLineF(place, figure_->place_of(*drawing_, point)).length();
            if (!(distance < least)) continue;
            least = distance;
            nearest = {selector, index};
        }
    }
    if (nearest) Q_EMIT point_picked(nearest->first, nearest->second);

    // Use the read-out's point, so that a narrow peak can be clicked.
    const auto read = read_out(*drawing_, *figure_, place);
    if (!read || nearest) return;
    const QPointF point = figure_->point_at(read->place);
    const auto axes = drawing_->axes;
    if (drawing_->kind == View::Kind::chart) {
        Q_EMIT clicked_along(axes[0].name, unscaled(axes[0].scale, point.x()));
    } else {
        Q_EMIT clicked_in_map(axes[0].name, point.x());
        Q_EMIT clicked_in_map(axes[1].name, point.y());
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = std::exchange(drag_, std::nullopt);
    update();
    if (!drag || !figure_) return;
    if ((event->position() - drag->start).manhattanLength() < min_drag) {
        click(drag->start);
        return;
    }
    if (drag->kind == Drag::Kind::box)
        Q_EMIT reframed(drag->navigation.boxed(QRectF(drag->start, event->position()).normalized()));
    if (drag->kind == Drag::Kind::cut)
        Q_EMIT cut_drawn({figure_->point_at(drag->start), figure_->point_at(event->position())});
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    if (figure_) Q_EMIT reframed(navigation().reset());
}

void Canvas::wheelEvent(QWheelEvent* event) {
    if (figure_)
        Q_EMIT reframed(navigation().zoomed(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0)));
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    constexpr double step = 24;
    if (!figure_) {
        event->ignore();
        return;
    }
    switch (event->key()) {
    case Qt::Key_Left: Q_EMIT reframed(navigation().dragged({step, 0})); break;
    case Qt::Key_Right: Q_EMIT reframed(navigation().dragged({-step, 0})); break;
    case Qt::Key_Up: Q_EMIT reframed(navigation().dragged({0, step})); break;
    case Qt::Key_Down: Q_EMIT reframed(navigation().dragged({0, -step})); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: Q_EMIT reframed(navigation().zoomed(figure_->area.center(), 1.25)); break;
    case Qt::Key_Minus: Q_EMIT reframed(navigation().zoomed(figure_->area.center(), 0.8)); break;
    case Qt::Key_Home: Q_EMIT reframed(navigation().reset()); break;
    default: event->ignore();
    }
}

void Canvas::leaveEvent(QEvent* /*event*/) {
    cursor_.reset();
    update();
}

}  // namespace orrery::ui
