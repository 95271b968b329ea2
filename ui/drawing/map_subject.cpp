#include <variant>

#include "ui/drawing/contours.hpp"
#include "ui/drawing/subject.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

bool is_even(const std::vector<double>& points) {
    const double step =
        (points.back() - points.front()) / static_cast<double>(std::max<std::size_t>(points.size(), 2) - 1);
    for (std::size_t j = 1; j < points.size(); ++j) {
        if (!(std::abs(points[j] - points[j - 1] - step) < 1e-3 * step)) return false;
    }
    return true;
}

/// Each point stands in the middle of its cell.
Range extent_of(const std::vector<double>& points) {
    const Range range = range_of(points);
    return range.padded(is_even(points) ? 0.5 / static_cast<double>(std::max<std::size_t>(points.size(), 2) - 1) : 0);
}

/// For each pixel along `extent`, the point that it shows. Uneven points are spread over even pixels.
std::vector<std::size_t> points_for_pixels(const std::vector<double>& points, Range extent) {
    std::vector<std::size_t> order;
    for (std::size_t j = 0; j < points.size(); ++j) {
        if (std::isfinite(points[j])) order.push_back(j);
    }
    if (order.empty()) throw InputError("the map has no finite coordinates", "Check the layer's `x`.");
    if (is_even(points)) return order;
    std::ranges::stable_sort(order, {}, [&](std::size_t j) { return points[j]; });
    std::vector<std::size_t> shown(std::clamp<std::size_t>(4 * points.size(), 512, 2048));
    for (std::size_t pixel = 0, k = 0; pixel < shown.size(); ++pixel) {
        const double place = extent.at((static_cast<double>(pixel) + 0.5) / static_cast<double>(shown.size()));
        while (k + 1 < order.size() && points[order[k + 1]] - place <= std::abs(place - points[order[k]])) ++k;
        shown[pixel] = order[k];
    }
    return shown;
}

Raster raster_of(const std::shared_ptr<const LayerData>& data, const Colouring& colouring) {
    const auto &x = data->axes[0].values, &y = data->axes[1].values;
    const Range across = extent_of(x), up = extent_of(y);
    const auto columns = points_for_pixels(x, across), rows = points_for_pixels(y, up);
    QImage image(static_cast<int>(columns.size()), static_cast<int>(rows.size()), QImage::Format_ARGB32_Premultiplied);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(static_cast<int>(row)));
        for (std::size_t k = 0; k < columns.size(); ++k)
            pixels[k] = colouring(data->value, rows[row] * x.size() + columns[k]);
    }
    return {image, {across.low, up.low, across.span(), up.span()}, data};
}

class MapSubject : public Subject {
public:
    MapSubject(const View& view, std::vector<LoadedLayer> layers) {
        for (std::size_t k = 0; k < layers.size(); ++k) {
            if (layers[k].data.on_grid) {
                entries_.emplace_back(
                    Grid{std::make_shared<const LayerData>(std::move(layers[k].data)), layers[k].is_difference});
            } else {
                entries_.emplace_back(Trace(std::move(layers[k].data), view.layers[k].type));
            }
        }
    }

    void draft(const DraftRequest& request, Drawing& drawing) override {
        lay_axes(request, drawing);
        for (std::size_t k = 0; k < entries_.size(); ++k) {
            const Layer& layer = request.view.layers[k];
            const bool stands_out = layer.colour.empty() && !drawing.rasters.empty();
            const bool is_pale = drawing.bar && drawing.bar->table == &colour_table(Layer::ColourMap::diverging);
            const Curve style{.label = qt(layer.label),
                              .colour = stands_out ? QColor(is_pale ? Qt::black : Qt::white) : line_colour(layer, k),
                              .marker = layer.marker};
            if (auto* grid = std::get_if<Grid>(&entries_[k])) {
                add_grid(*grid, k, layer, style, drawing);
            } else {
                add_trace(drawing, request, k, std::get<Trace>(entries_[k]), style);
            }
        }
    }

private:
    struct Grid {
        std::shared_ptr<const LayerData> data;
        bool is_difference;

        /// Kept while only the framing changes.
        std::optional<Layer> drawn_as;
        std::optional<Colouring> colouring;
        Raster raster;
        std::vector<Curve> contours;
    };

    void lay_axes(const DraftRequest& request, Drawing& drawing) const {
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
        drawing.axes[0] = ruler_for(*series[0], given_range(request.view.x_range, Scale::linear, ranges[0]));
        drawing.axes[1] = ruler_for(*series[1], given_range(request.view.y_range, Scale::linear, ranges[1]));
        if (first_grid != entries_.end()) {
            for (const std::size_t axis : {0, 1}) drawing.axes[axis].is_whole = is_whole(*series[axis]);
        }
        const double proportion = drawing.axes[0].range.span() / drawing.axes[1].range.span();
        drawing.true_proportion = series[0]->units == series[1]->units && proportion > 0.125 && proportion < 8 &&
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
            if (is_image) grid.raster = raster_of(grid.data, colouring);
            if (!is_image) grid.contours = contours_of(*grid.data, layer.levels, colouring, style, has_colours);
            grid.drawn_as = layer;
        }
        if (is_image) drawing.rasters.push_back(grid.raster);
        drawing.curves.insert(drawing.curves.end(), grid.contours.begin(), grid.contours.end());
        drawing.value_ranges[index] = grid.colouring->ruler.range;
        if (has_colours && !drawing.bar) drawing.bar = {grid.colouring->ruler, grid.colouring->table};
    }

    std::vector<std::variant<Grid, Trace>> entries_;
};

}  // namespace

std::unique_ptr<Subject> map_subject(const View& view, std::vector<LoadedLayer> layers) {
    return std::make_unique<MapSubject>(view, std::move(layers));
}

}  // namespace orrery::ui
