#include <variant>

#include "app/views/resampler.hpp"
#include "ui/drawing/contours.hpp"
#include "ui/drawing/figure_layout.hpp"
#include "ui/drawing/plot_data.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// Each point is at the centre of its cell.
Range extent_of(const std::vector<double>& points) {
    const Range range = range_of(points);
    return range.padded(is_even(points) ? 0.5 / static_cast<double>(std::max<std::size_t>(points.size(), 2) - 1) : 0);
}

/// The cells of a raster along one axis.
struct Cells {
    double low = 0, high = 0;
    std::size_t count = 0;
    bool are_the_points = false;

    bool operator==(const Cells&) const = default;
};

/// No cell is narrower than a pixel, since painting would then skip cells and could lose a peak. Uneven points are
/// resampled to the pixels that show `seen`, with a margin for panning.
Cells cells_for(const std::vector<double>& points, Range seen, double pixels) {
    const Range extent = extent_of(points);
    const double per_unit = std::clamp(pixels, 16.0, 4096.0) / seen.span();
    if (is_even(points) && static_cast<double>(points.size()) <= per_unit * extent.span())
        return {extent.low, extent.high, points.size(), true};
    const Range near = seen.padded(0.25);
    const double low = std::max(extent.low, near.low), high = std::min(extent.high, near.high);
    if (!(low < high)) return {extent.low, extent.high, 1};
    return {low, high, static_cast<std::size_t>(std::max(per_unit * (high - low), 1.0))};
}

Raster raster_of(const std::shared_ptr<const LayerData>& data, const Colouring& colouring,
                 const std::array<Cells, 2>& cells) {
    std::optional<Series> resampled;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        if (cells[axis].are_the_points) continue;
        const Resampler resampler(data->axes[axis].values,
                                  cell_centres(cells[axis].low, cells[axis].high, cells[axis].count));
        resampled = resampler.of(resampled ? *resampled : data->value, axis == 0 ? 1 : cells[0].count);
    }
    const Series& shown = resampled ? *resampled : data->value;
    const auto& [across, up] = cells;
    QImage image(static_cast<int>(across.count), static_cast<int>(up.count), QImage::Format_ARGB32_Premultiplied);
    for (std::size_t row = 0; row < up.count; ++row) {
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(static_cast<int>(row)));
        for (std::size_t k = 0; k < across.count; ++k) pixels[k] = colouring(shown, row * across.count + k);
    }
    return {image, {across.low, up.low, across.high - across.low, up.high - up.low}, data};
}

class MapData : public PlotData {
public:
    MapData(const View& view, std::vector<LoadedLayer> layers) {
        for (std::size_t k = 0; k < layers.size(); ++k) {
            if (layers[k].data.on_grid) {
                entries_.emplace_back(
                    Grid{std::make_shared<const LayerData>(std::move(layers[k].data)), layers[k].is_difference});
            } else {
                entries_.emplace_back(Trace(std::move(layers[k].data), view.layers[k].type));
            }
        }
    }

    void build_drawing(const PlotRequest& request, Drawing& drawing) override {
        lay_out_axes(request, drawing);
        for (std::size_t k = 0; k < entries_.size(); ++k) {
            const Layer& layer = request.view.layers[k];
            const bool stands_out = layer.colour.empty() && !drawing.rasters.empty();
            const bool is_pale = drawing.bar && drawing.bar->table == &colour_table(Layer::ColourMap::diverging);
            const Curve style{.label = qt(layer.label),
                              .colour = stands_out ? QColor(is_pale ? Qt::black : Qt::white) : line_colour(layer, k),
                              .marker = layer.marker,
                              .line = layer.line,
                              .width = layer.width,
                              .marked = layer.marked};
            if (auto* grid = std::get_if<Grid>(&entries_[k])) {
                add_grid(*grid, k, layer, style, drawing);
            } else {
                add_trace(drawing, request, k, std::get<Trace>(entries_[k]), style);
            }
        }
        if (!request.ranges_only) fill_rasters(request, drawing);
    }

private:
    struct Grid {
        std::shared_ptr<const LayerData> data;
        bool is_difference;

        /// Cached while only the zoom or position changes.
        std::optional<Layer> drawn_as;
        std::optional<Colouring> colouring;
        std::array<Cells, 2> cells;
        Raster raster;
        std::vector<Curve> contours;
    };

    void lay_out_axes(const PlotRequest& request, Drawing& drawing) const {
        std::array<Range, 2> ranges;
        std::array<const Series*, 2> series{};
        const auto first_grid = std::ranges::find_if(entries_, [](const auto& entry) { return entry.index() == 0; });
        if (first_grid != entries_.end()) {
            for (std::size_t axis = 0; axis < 2; ++axis) {
                series[axis] = &std::get<Grid>(*first_grid).data->axes[axis];
                ranges[axis] = extent_of(series[axis]->values);
            }
        } else {
            for (const auto& entry : entries_) {
                const LayerData& data = std::get<Trace>(entry).data();
                series = {&data.axes[0], &data.value};
                for (std::size_t axis = 0; axis < 2; ++axis) ranges[axis].include(range_of(series[axis]->values));
            }
            for (Range& range : ranges) range = range.padded(0.05);
        }
        drawing.axes[0] = plot_axis_for(*series[0], given_range(request.view.x_range, Scale::linear, ranges[0]));
        drawing.axes[1] = plot_axis_for(*series[1], given_range(request.view.y_range, Scale::linear, ranges[1]));
        if (first_grid != entries_.end()) {
            for (const std::size_t axis : {0, 1}) drawing.axes[axis].is_whole = is_whole(*series[axis]);
        }
        const double proportion = drawing.axes[0].range.span() / drawing.axes[1].range.span();
        drawing.keeps_aspect_ratio = series[0]->units == series[1]->units && proportion > 0.125 && proportion < 8 &&
                                     !series[1]->name.starts_with("study_") &&
                                     series[1]->name != request.result->presentation().frame_time;
    }

    static void add_grid(Grid& grid, std::size_t index, const Layer& layer, const Curve& style, Drawing& drawing) {
        const bool is_image = layer.type == Layer::Type::image,
                   has_colours = is_image || (layer.colour.empty() && drawing.rasters.empty());
        if (grid.drawn_as != layer) {
            const Colouring& colouring =
                grid.is_difference
                    ? grid.colouring.emplace(grid.data->value, Layer::ColourMap::automatic, Scale::linear,
                                             std::vector<double>(), true)
                    : grid.colouring.emplace(grid.data->value, layer.colour_map, layer.scale, layer.range);
            grid.cells = {};
            if (!is_image) grid.contours = contours_of(*grid.data, layer.levels, colouring, style, has_colours);
            grid.drawn_as = layer;
        }
        if (is_image) drawing.rasters.push_back({.data = grid.data});
        drawing.curves.insert(drawing.curves.end(), grid.contours.begin(), grid.contours.end());
        drawing.value_ranges[index] = grid.colouring->plot_axis.range;
        if (has_colours && !drawing.bar) drawing.bar = {grid.colouring->plot_axis, grid.colouring->table};
    }

    /// Done last, since their size depends on the layout of everything else.
    void fill_rasters(const PlotRequest& request, Drawing& drawing) {
        const QSizeF pixels =
            FigureLayout(drawing, request.figure_style, {{}, request.size}).area.size() * request.pixel_ratio;
        auto raster = drawing.rasters.begin();
        for (auto& entry : entries_) {
            auto* grid = std::get_if<Grid>(&entry);
            if (grid == nullptr || grid->drawn_as->type != Layer::Type::image) continue;
            const std::array cells{cells_for(grid->data->axes[0].values, drawing.axes[0].range, pixels.width()),
                                   cells_for(grid->data->axes[1].values, drawing.axes[1].range, pixels.height())};
            if (cells != grid->cells) grid->raster = raster_of(grid->data, *grid->colouring, cells);
            grid->cells = cells;
            *raster++ = grid->raster;
        }
    }

    std::vector<std::variant<Grid, Trace>> entries_;
};

}  // namespace

std::unique_ptr<PlotData> make_map_data(const View& view, std::vector<LoadedLayer> layers) {
    return std::make_unique<MapData>(view, std::move(layers));
}

}  // namespace orrery::ui
