#pragma once

#include <QRectF>
#include <array>
#include <vector>

namespace orrery::ui {

using Point = std::array<double, 3>;

struct Camera {
    double azimuth = -60, elevation = 25, zoom = 1;  ///< Angles in degrees.

    Camera() = default;

    /// From a view's `camera`, which may be empty.
    explicit Camera(const std::vector<double>& numbers);
};

/// The parallel projection of a box with one corner at the origin. VTK uses it to render the contents, and Qt to paint
/// the axes.
struct Projection {
    /// At a zoom of 1 the box just fits `room`.
    Projection(const Point& box, const Camera& camera, const QRectF& room);

    [[nodiscard]] QPointF operator()(const Point& point) const;

    /// The point that projects to `place`, at the depth of the box's centre.
    [[nodiscard]] Point behind(QPointF place) const;

    Point middle{}, right{}, up{}, toward_eye{};
    QPointF centre;
    double scale = 1;  ///< Figure units per box unit.
};

}  // namespace orrery::ui
