#include "ui/views/canvas/navigation.hpp"

namespace orrery::ui {
namespace {

using enum View::Kind;

Range part_of(const Range& range, double from, double to) {
    return {range.at(from), range.at(to)};
}

Range about(const Range& range, double fraction, double factor) {
    return part_of(range, fraction - fraction / factor, fraction + (1 - fraction) / factor);
}

/// Returns false if the range is too narrow for floating point.
bool set(std::vector<double>& ends, const Range& range, Scale scale) {
    ends = {unscaled(scale, range.low), unscaled(scale, range.high)};
    const double span = ends[1] - ends[0];
    return std::isfinite(span) && span > 1e-12 * std::abs(ends[0]) && span > 1e-290 &&
           (scale == Scale::linear || ends[0] > 0);
}

}  // namespace

Navigation::Navigation(View view, const Drawing& drawing, const FigureLayout& layout)
    : view_(std::move(view)),
      area_(layout.area),
      x_scale_(drawing.axes[0].scale),
      y_scale_(drawing.axes[1].scale),
      x_(given_range(view_.x_range, x_scale_, layout.x)),
      y_(given_range(view_.y_range, y_scale_, layout.y)) {}

View Navigation::with(std::optional<Range> x, std::optional<Range> y) const {
    View view = view_;
    return (!x || set(view.x_range, *x, x_scale_)) && (!y || set(view.y_range, *y, y_scale_)) ? view : view_;
}

View Navigation::dragged(QPointF shift) const {
    if (kind_of(view_) == scene) {
        const Camera camera(view_.camera);
        View view = view_;
        view.camera = {std::remainder(std::round(camera.azimuth - shift.x() / 2), 360),
                       std::clamp(std::round(camera.elevation + shift.y() / 2), -89.0, 89.0), camera.zoom};
        return view;
    }
    const double across = -shift.x() / area_.width(), up = shift.y() / area_.height();
    const bool y_follows = kind_of(view_) == chart && view_.y_range.empty();
    return with(part_of(x_, across, across + 1), y_follows ? std::nullopt : std::optional(part_of(y_, up, up + 1)));
}

View Navigation::zoomed(QPointF place, double factor) const {
    if (kind_of(view_) == scene) {
        const Camera camera(view_.camera);
        View view = view_;
        view.camera = {camera.azimuth, camera.elevation,
                       std::clamp(std::round(camera.zoom * factor * 1e3) / 1e3, 0.2, 20.0)};
        return view;
    }
    const Range x = about(x_, std::clamp((place.x() - area_.left()) / area_.width(), 0.0, 1.0), factor),
                y = about(y_, std::clamp((area_.bottom() - place.y()) / area_.height(), 0.0, 1.0), factor);
    if (kind_of(view_) == map) return with(x, y);
    return place.x() < area_.left() ? with(std::nullopt, y) : with(x, std::nullopt);
}

View Navigation::boxed(const QRectF& box) const {
    return with(
        part_of(x_, (box.left() - area_.left()) / area_.width(), (box.right() - area_.left()) / area_.width()),
        part_of(y_, (area_.bottom() - box.bottom()) / area_.height(), (area_.bottom() - box.top()) / area_.height()));
}

View Navigation::reset() const {
    View view = view_;
    view.x_range = view.y_range = view.camera = {};
    return view;
}

}  // namespace orrery::ui
