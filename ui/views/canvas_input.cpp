#include <QMouseEvent>

#include "ui/views/canvas.hpp"

namespace orrery::ui {
namespace {

constexpr double least_drag = 3;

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

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = std::exchange(drag_, std::nullopt);
    update();
    if (!drag || !figure_) return;
    if ((event->position() - drag->start).manhattanLength() < least_drag) {
        // At the point that the read-out tells of, so that a narrow peak can be hit.
        const auto read =
            drawing_->kind == View::Kind::chart ? read_out(*drawing_, *figure_, drag->start) : std::nullopt;
        if (read)
            Q_EMIT clicked_along(drawing_->axes[0].name,
                                 unscaled(drawing_->axes[0].scale, figure_->point_at(read->place).x()));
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
