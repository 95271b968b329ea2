#include "ui/drawing/scene/projection.hpp"

#include <QtMath>
#include <algorithm>

namespace orrery::ui {

Camera::Camera(const std::vector<double>& numbers) {
    if (numbers.size() != 3) return;
    azimuth = numbers[0];
    elevation = std::clamp(numbers[1], -90.0, 90.0);
    zoom = std::clamp(numbers[2], 0.05, 100.0);
}

Projection::Projection(const Point& box, const Camera& camera, const QRectF& room) : centre(room.center()) {
    const double a = qDegreesToRadians(camera.azimuth), e = qDegreesToRadians(camera.elevation);
    toward_eye = {std::cos(e) * std::cos(a), std::cos(e) * std::sin(a), std::sin(e)};
    right = {-std::sin(a), std::cos(a), 0};
    up = {-std::sin(e) * std::cos(a), -std::sin(e) * std::sin(a), std::cos(e)};
    double width = 0, height = 0;
    for (std::size_t k = 0; k < 3; ++k) {
        middle[k] = box[k] / 2;
        width += box[k] * std::abs(right[k]);
        height += box[k] * std::abs(up[k]);
    }
    scale = camera.zoom * std::max(1.0, std::min(room.width() / width, room.height() / height));
}

QPointF Projection::operator()(const Point& point) const {
    QPointF place = centre;
    for (std::size_t k = 0; k < 3; ++k) place += scale * (point[k] - middle[k]) * QPointF(right[k], -up[k]);
    return place;
}

Point Projection::behind(QPointF place) const {
    const QPointF offset = (place - centre) / scale;
    Point point = middle;
    for (std::size_t k = 0; k < 3; ++k) point[k] += offset.x() * right[k] - offset.y() * up[k];
    return point;
}

}  // namespace orrery::ui
