#include "ui/views/view_edits.hpp"

#include "app/views/view_keys.hpp"
#include "ui/views/tiling.hpp"

namespace orrery::ui {
namespace {

double rounded(double value) {
    return QString::number(value, 'g', 7).toDouble();
}

std::vector<double> ends_of(const Range& range, Scale scale) {
    if (range.is_empty()) return {};
    const double low = unscaled(scale, range.low), high = unscaled(scale, range.high);
    return rounded(low) < rounded(high) ? std::vector{rounded(low), rounded(high)} : std::vector{low, high};
}

bool cuts(const View& chart, const View& map) {
    return chart.page == map.page && !chart.layers.empty() && !map.layers.empty() && !chart.layers[0].cut.empty() &&
           map.layers[0].type == Layer::Type::image && chart.layers[0].data == map.layers[0].data &&
           chart.layers[0].part == map.layers[0].part;
}

}  // namespace

View in_place_of(const View& view, View other) {
    other.page = view.page;
    other.cell = view.cell;
    return other;
}

View with_layers_added(View view, const std::vector<Layer>& layers) {
    view.layers.insert(view.layers.end(), layers.begin(), layers.end());
    return view;
}

View as_type(View view, Layer::Type type) {
    for (Layer& layer : view.layers) {
        if (layer.type != view.layers[0].type || type == layer.type) continue;
        layer.marked = false;
        layer.line = {};
        if (type > Layer::Type::band) layer.width = 1;
    }
    const Layer::Type before = view.layers[0].type;
    if (default_view_kind(type) == kind_of(view)) {
        for (Layer& layer : view.layers) layer.type = layer.type == before ? type : layer.type;
        return view;
    }
    Layer layer = view.layers[0];
    layer.type = type;
    layer.cut = layer.range = {};
    layer.label = layer.colour_by = {};
    // Dimensions that the index fixed may now be needed as plot axes.
    const auto is_number = [](const std::string& entry) {
        return entry.find_first_not_of("-0123456789") == std::string::npos;
    };
    while (!layer.index.empty() && is_number(layer.index.back()) && layer.index[0] == at_frame) layer.index.pop_back();
    return {.title = view.title, .page = view.page, .cell = view.cell, .layers = {layer}};
}

void set_scale(View& view, Scale scale) {
    Layer& layer = view.layers[0];
    layer.scale = scale;
    if (!layer.range.empty() && layer.range[0] <= 0) layer.range.clear();
    if (kind_of(view) == View::Kind::chart) view.y_range.clear();
}

bool is_range_locked(const View& view) {
    return !view.layers[0].range.empty() || !view.layers[0].colour_range.empty();
}

void lock_range(View& view, const Drawing& drawing, bool locked) {
    for (std::size_t k = 0; k < view.layers.size() && k < drawing.value_ranges.size(); ++k) {
        Layer& layer = view.layers[k];
        layer.range = ends_of(locked ? drawing.value_ranges[k] : Range(), layer.scale);
        layer.colour_range = ends_of(locked ? drawing.colour_ranges[k] : Range(), Scale::linear);
    }
}

bool has_contours(const View& view) {
    return std::ranges::count(view.layers, Layer::Type::contours, &Layer::type) > 0;
}

void set_contours(View& view, bool shown) {
    std::erase_if(view.layers, [](const Layer& layer) { return layer.type == Layer::Type::contours; });
    if (!shown) return;
    const Layer& image = view.layers[0];
    view.layers.push_back({.type = Layer::Type::contours,
                           .data = image.data,
                           .index = image.index,
                           .x = image.x,
                           .part = image.part,
                           .scale = image.scale});
}

QList<QLineF> cuts_through(const std::vector<View>& views, std::size_t index) {
    QList<QLineF> lines;
    for (const View& chart : views) {
        if (!cuts(chart, views[index])) continue;
        const std::vector<double>& ends = chart.layers[0].cut;
        lines.append({ends[0], ends[1], ends[2], ends[3]});
    }
    return lines;
}

void cut_map(std::vector<View>& views, std::size_t index, const QLineF& line) {
    const std::vector ends{rounded(line.x1()), rounded(line.y1()), rounded(line.x2()), rounded(line.y2())};
    const auto chart = std::ranges::find_if(views, [&](const View& view) { return cuts(view, views[index]); });
    if (chart != views.end()) {
        chart->layers[0].cut = ends;
        chart->x_range.clear();
        return;
    }
    const Layer& image = views[index].layers[0];
    split_view(views, index, Qt::Vertical,
               {.title = "Line cut",
                .layers = {{.data = image.data,
                            .index = image.index,
                            .x = image.x,
                            .cut = ends,
                            .part = image.part,
                            .scale = image.scale}}});
}

void add_pinned(std::vector<View>& views, std::size_t index, Layer line) {
    const std::string title = "Pinned points";
    const auto chart = std::ranges::find_if(views, [&](const View& view) {
        return view.page == views[index].page && view.title == title && !view.layers.empty() &&
               suits(line.type, kind_of(view)) && view.layers[0].data == line.data && view.layers[0].part == line.part;
    });
    if (chart != views.end()) {
        chart->layers.push_back(std::move(line));
    } else {
        split_view(views, index, Qt::Vertical, {.title = title, .layers = {std::move(line)}});
    }
}

}  // namespace orrery::ui
