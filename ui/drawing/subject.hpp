#pragma once

#include "ui/drawing/trace.hpp"

namespace orrery::ui {

/// A view's data, read once and then drawn at any size, range or angle.
class Subject {
public:
    Subject() = default;
    virtual ~Subject() = default;
    Subject(const Subject&) = delete;
    Subject& operator=(const Subject&) = delete;

    /// `request` differs from the one that it was read for only in how the data are drawn.
    virtual void draft(const DraftRequest& request, Drawing& drawing) = 0;
};

/// One layer's data from the request's result, and for charts from its other run too.
struct LoadedLayer {
    LayerData data;
    std::optional<LayerData> other;
    bool is_difference = false;
};

std::unique_ptr<Subject> chart_subject(const View& view, std::vector<LoadedLayer> layers);
std::unique_ptr<Subject> map_subject(const View& view, std::vector<LoadedLayer> layers);
std::unique_ptr<Subject> scene_subject(std::vector<LoadedLayer> layers);

/// Of points in a plane or in space.
inline Point point_of(const LayerData& data, std::size_t index) {
    Point point{};
    for (std::size_t axis = 0; axis < data.axes.size(); ++axis) point[axis] = data.axes[axis].values[index];
    point[data.axes.size()] = data.value.values[index];
    return point;
}

/// How many pixels a curve has to fill.
inline std::size_t columns_of(const DraftRequest& request) {
    return static_cast<std::size_t>(std::clamp(request.size.width() * request.pixel_ratio, 100.0, 4000.0));
}

/// Adds a trace's curves to the drawing, and a colour bar if its points have colours and there is none yet.
void add_trace(Drawing& drawing, const DraftRequest& request, std::size_t layer, const Trace& trace,
               const Curve& style);

}  // namespace orrery::ui
