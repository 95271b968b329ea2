#include <cmath>
#include <utility>
#include "ui/drawing/figure_layout.hpp"
#include "ui/drawing/plot_data.hpp"
#include "ui/drawing/scene/scene_renderer.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

using Type = Layer::Type;

class SceneData : public PlotData {
public:
    explicit SceneData(std::vector<LoadedLayer> layers) : layers_(std::move(layers)) {}

    void build_drawing(const PlotRequest& request, Drawing& drawing) override {
        // A surface is as high as fills the view, from the usual angle.
        const double height = std::clamp(
            std::round(20 * request.size.height() / std::max(request.size.width(), 1.0)) / 10 - 0.8, 0.45, 1.8);
        const bool is_reshaped =
            std::exchange(surface_height_, height) != height && request.view.layers[0].type == Type::surface;
        if (built_for_ != request.view.layers || is_reshaped) build(request.view.layers, drawing);
        drawing.axes = built_.axes;
        drawing.box = built_.box;
        drawing.bar = built_.bar;
        drawing.rings = built_.rings;
        drawing.tags = built_.tags;
        drawing.curves = built_.curves;
        drawing.value_ranges = built_.value_ranges;
        drawing.colour_ranges = built_.colour_ranges;
        if (!built_.caption.isEmpty())
            drawing.caption = drawing.caption.isEmpty() ? built_.caption : built_.caption + ", " + drawing.caption;
        drawing.camera = Camera(request.view.camera);
        if (request.ranges_only) return;
        name_axes(request, drawing);  // They take room from the box.
        const FigureLayout layout(drawing, request.figure_style, {{}, request.size});
        drawing.scene = render_solids(solids_, layout.projection(drawing), layout.area, request.pixel_ratio);
    }

private:
    [[nodiscard]] static const Series& coordinate(const LayerData& data, std::size_t axis) {
        return axis < data.axes.size() ? data.axes[axis] : data.value;
    }

    /// A surface's height axis uses the range of its colours.
    SceneBox lay_out_box(const std::vector<Layer>& layers) {
        SceneBox box{};
        const LayerData& first = layers_[0].data;
        const bool is_height = layers[0].type == Type::surface;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            for (const LoadedLayer& layer : layers_)
                box.ranges[axis].include(range_of(coordinate(layer.data, axis).values));
            box.ranges[axis] = box.ranges[axis].padded(first.on_grid ? 0 : 0.05);
            built_.axes[axis] = plot_axis_for(coordinate(first, axis), box.ranges[axis]);
            box.size[axis] = box.ranges[axis].span();
        }
        if (is_height) {
            built_.axes[2] = Colouring(first.value, layers[0].colour_map, layers[0].scale, layers[0].range).plot_axis;
            box.ranges[2] = built_.axes[2].range;
            box.size[2] = surface_height_ * std::max(box.size[0], box.size[1]);
        }
        const double longest = std::ranges::max(box.size);
        const bool alike = built_.axes[0].units == built_.axes[1].units &&
                           (is_height || built_.axes[1].units == built_.axes[2].units) &&
                           std::ranges::min(box.size) > longest / 16;
        for (double& side : box.size) side /= longest;
        if (!alike) {
            const double height = is_height ? surface_height_ : 1, width = 1 / std::max(height, 1.0);
            box.size = {width, width, width * height};
        }
        built_.box = box.size;
        return box;
    }

    void build(const std::vector<Layer>& layers, const Drawing& blank) {
        built_for_.clear();
        built_ = {.value_ranges = blank.value_ranges, .colour_ranges = blank.colour_ranges};
        solids_.clear();
        const SceneBox box = lay_out_box(layers);
        for (std::size_t k = 0; k < layers.size(); ++k) add(k, layers[k], box);
        built_for_ = layers;
    }

    void add(std::size_t index, const Layer& layer, const SceneBox& box) {
        const LayerData& data = layers_[index].data;
        if (!data.on_grid && data.colour && layer.marker == Layer::Marker::number) {
            for (std::size_t k = 0; k < data.value.values.size(); ++k)
                built_.tags.push_back({point_of(data, k), data.colour->values[k], line_colour(layer, index)});
            return;
        }
        if (!data.on_grid)  // For the legend.
            built_.curves.push_back({.shape = layer.type == Type::path ? Curve::Shape::line : Curve::Shape::marks,
                                     .label = qt(layer.label),
                                     .colour = line_colour(layer, index),
                                     .marker = layer.marker});
        if (layer.type == Type::points && layer.marker == Layer::Marker::ring) {
            for (std::size_t k = 0; k < data.value.values.size(); ++k)
                built_.rings.emplace_back(point_of(data, k), line_colour(layer, index));
            return;
        }
        const Colouring values(data.value, layer.colour_map, layer.scale, layer.range);
        std::optional<Colouring> second;
        if (data.colour)
            built_.colour_ranges[index] =
                second.emplace(*data.colour, layer.colour_map, Scale::linear, layer.colour_range).plot_axis.range;
        if (data.on_grid) built_.value_ranges[index] = values.plot_axis.range;
        const bool shows_values =
            layer.type == Type::slices || layer.type == Type::volume || layer.type == Type::surface;
        const Colouring* colours = second ? &*second : (shows_values ? &values : nullptr);
        if (colours != nullptr && !built_.bar) built_.bar = {colours->plot_axis, colours->table};

        if (layer.type == Type::isosurface) {
            Range range = values.plot_axis.range;
            if (layer.range.empty() && layer.scale == Scale::linear && range.low >= 0)
                range = built_.value_ranges[index] = {0, range.high};
            const double level = unscaled(layer.scale, range.at(layer.level));
            solids_.push_back(isosurface_of(data, box, level, colours));
            built_.caption = values.plot_axis.symbol + " = " + quantity_text(level, data.value.units, 3);
        } else if (layer.type == Type::slices) {
            std::ranges::move(slices_of(data, box, layer.planes, values), std::back_inserter(solids_));
        } else if (layer.type == Type::volume) {
            solids_.push_back(volume_of(data, box, values));
        } else if (layer.type == Type::surface) {
            solids_.push_back(surface_of(data, box, layer.scale, *colours));
        } else {
            solids_.push_back(points_of(data, box, layer.type == Type::path, colours));
        }
        solids_.back().colour = line_colour(layer, index);
    }

    std::vector<LoadedLayer> layers_;

    /// Cached while only the camera moves.
    std::vector<Layer> built_for_;
    double surface_height_ = 0;
    Drawing built_;
    std::vector<Solid> solids_;
};

}  // namespace

std::unique_ptr<PlotData> make_scene_data(std::vector<LoadedLayer> layers) {
    return std::make_unique<SceneData>(std::move(layers));
}

}  // namespace orrery::ui
