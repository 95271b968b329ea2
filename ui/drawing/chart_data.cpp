#include <numbers>

#include "models/data/dates.hpp"
#include "ui/drawing/plot_data.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// The y range of the curves within the current x range.
Range natural_y_range(const Drawing& drawing) {
    const PlotAxis& y = drawing.axes[1];
    if (y.is_phase) return Range{-std::numbers::pi, std::numbers::pi}.padded(0.05);
    Range range;
    for (const Curve& curve : drawing.curves) {
        if (curve.shape == Curve::Shape::region) continue;
        for (const QPolygonF& piece : curve.pieces) {
            for (const QPointF& point : piece) range.include(point.y());
        }
    }
    if (y.scale != Scale::linear) range.low = std::max(range.low, range.high - (y.scale == Scale::db ? 80 : 12));
    // A quantity that is constant up to rounding is drawn as constant.
    return range.padded(0.06, is_dated(y.units) ? 1e-12 : 1e-6);
}

class ChartData : public PlotData {
public:
    ChartData(const View& view, std::vector<LoadedLayer> layers) {
        for (std::size_t k = 0; k < layers.size(); ++k) {
            entries_.push_back({k, false, {std::move(layers[k].data), view.layers[k].type}});
            if (layers[k].other) entries_.push_back({k, true, {std::move(*layers[k].other), view.layers[k].type}});
        }
        for (const Entry& entry : entries_) {
            is_whole_[0] = is_whole_[0] && is_whole(entry.trace.data().axes[0]);
            is_whole_[1] = is_whole_[1] && is_whole(entry.trace.data().value);
        }
    }

    void build_drawing(const PlotRequest& request, Drawing& drawing) override {
        const View& view = request.view;
        const auto is_curve = [&](const Entry& entry) { return view.layers[entry.layer].type != Layer::Type::region; };
        const auto found = std::ranges::find_if(entries_, is_curve);
        const Entry& first = found != entries_.end() ? *found : entries_[0];
        const auto curve_layers =
            std::ssize(view.layers) - std::ranges::count(view.layers, Layer::Type::region, &Layer::type);
        const Scale y_scale = view.layers[0].scale;
        Range x;
        bool has_marks = false;
        for (const Entry& entry : entries_) {
            x.include(entry.trace.x_range(view.x_scale));
            has_marks =
                has_marks || view.layers[entry.layer].type == Layer::Type::points || view.layers[entry.layer].marked;
        }
        drawing.axes[0] =
            plot_axis_for(first.trace.data().axes[0],
                          given_range(view.x_range, view.x_scale, x.padded(has_marks ? 0.04 : 0)), view.x_scale);
        PlotAxis& y = drawing.axes[1] = plot_axis_for(first.trace.data().value, {}, y_scale);
        for (const std::size_t axis : {0, 1}) drawing.axes[axis].is_whole = is_whole_[axis];

        for (const Entry& entry : entries_) {
            const Layer& layer = view.layers[entry.layer];
            const QString symbol = qt(entry.trace.data().value.symbol);
            if (is_curve(entry) && symbol != y.symbol)
                y.symbol = layer.data == view.layers[0].data ? qt(request.result->symbol(layer.data)) : "";
            const bool needs_label = layer.label.empty() && curve_layers > 1 && is_curve(entry);
            add_trace(drawing, request, entry.layer, entry.trace,
                      {.label = entry.is_other ? "" : (needs_label ? symbol : qt(layer.label)),
                       .colour = line_colour(layer, entry.layer)
                                     .lighter(request.figure_style.background.lightness() < 128 ? 125 : 100),
                       .dashed = entry.is_other,
                       .marker = entry.is_other ? Layer::Marker::ring : layer.marker,
                       .line = layer.line,
                       .width = layer.width,
                       .marked = layer.marked});
            if (!entry.is_other) continue;
            drawing.name = request.name;
            drawing.other_name = request.other_name;
        }
        y.range =
            given_range(view.y_range, y_scale, given_range(view.layers[0].range, y_scale, natural_y_range(drawing)));
        drawing.value_ranges[0] = y.range;
    }

private:
    struct Entry {
        std::size_t layer;
        bool is_other;
        Trace trace;
    };
    std::vector<Entry> entries_;
    std::array<bool, 2> is_whole_{true, true};
};

}  // namespace

void add_trace(Drawing& drawing, const PlotRequest& request, std::size_t layer, const Trace& trace,
               const Curve& style) {
    const LayerData& data = trace.data();
    if (data.colour && style.marker == Layer::Marker::number) {
        for (std::size_t k = 0; k < data.colour->values.size(); ++k) {
            const Point point{scaled(drawing.axes[0].scale, data.axes[0].values[k]),
                              scaled(drawing.axes[1].scale, data.value.values[k])};
            drawing.tags.push_back({point, data.colour->values[k], style.colour});
        }
        return;
    }
    std::optional<Colouring> colouring;
    if (data.colour) {
        const Layer& own = request.view.layers[layer];
        colouring.emplace(*trace.data().colour, own.colour_map, Scale::linear, own.colour_range);
        drawing.colour_ranges[layer] = colouring->plot_axis.range;
        if (!drawing.bar) drawing.bar = {colouring->plot_axis, colouring->table};
    }
    const Scale y_scale = drawing.axes[1].scale;
    const Range y_seen =
        given_range(request.view.y_range, y_scale,
                    drawing.kind == View::Kind::chart ? given_range(request.view.layers[0].range, y_scale, {})
                                                      : drawing.axes[1].range);
    std::ranges::move(
        trace.curves(style, drawing.axes[0], y_scale, columns_of(request), colouring ? &*colouring : nullptr, y_seen),
        std::back_inserter(drawing.curves));
}

std::unique_ptr<PlotData> make_chart_data(const View& view, std::vector<LoadedLayer> layers) {
    return std::make_unique<ChartData>(view, std::move(layers));
}

}  // namespace orrery::ui
