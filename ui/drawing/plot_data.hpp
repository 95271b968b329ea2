#pragma once

#include "ui/drawing/trace.hpp"

namespace orrery::ui {

/// A view's data, loaded once and then drawn at any size, range or angle.
class PlotData {
public:
    PlotData() = default;
    virtual ~PlotData() = default;
    PlotData(const PlotData&) = delete;
    PlotData& operator=(const PlotData&) = delete;

    /// `request` may differ from the one that loaded the data only in how they are drawn.
    virtual void build_drawing(const PlotRequest& request, Drawing& drawing) = 0;
};

/// One layer's data from the request's result and, for charts, from its second run.
struct LoadedLayer {
    LayerData data;
    std::optional<LayerData> other;
    bool is_difference = false;
};

std::unique_ptr<PlotData> make_chart_data(const View& view, std::vector<LoadedLayer> layers);
std::unique_ptr<PlotData> make_map_data(const View& view, std::vector<LoadedLayer> layers);
std::unique_ptr<PlotData> make_scene_data(std::vector<LoadedLayer> layers);

/// For points in 2-D or 3-D.
inline Point point_of(const LayerData& data, std::size_t index) {
    Point point{};
    for (std::size_t axis = 0; axis < data.axes.size(); ++axis) point[axis] = data.axes[axis].values[index];
    point[data.axes.size()] = data.value.values[index];
    return point;
}

/// The width of a curve in pixels.
inline std::size_t columns_of(const PlotRequest& request) {
    return static_cast<std::size_t>(std::clamp(request.size.width() * request.pixel_ratio, 100.0, 4000.0));
}

/// Applies the user's labels to the axes in order and then to the colour bar, and the units of the page.
void name_axes(const PlotRequest& request, Drawing& drawing);

/// Adds a trace's curves to the drawing, and a colour bar if its points are coloured and there is none yet.
void add_trace(Drawing& drawing, const PlotRequest& request, std::size_t layer, const Trace& trace, const Curve& style);

}  // namespace orrery::ui
