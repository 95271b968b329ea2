#include "ui/drawing/plot_builder.hpp"

#include "app/views/grid_data.hpp"
#include "ui/drawing/alignment.hpp"
#include "ui/drawing/plot_data.hpp"
#include "ui/drawing/table_painter.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

using Kind = View::Kind;

bool reads_same_data(const Layer& a, const Layer& b) {
    const auto source = [](const Layer& layer) {
        return std::tie(layer.type, layer.data, layer.index, layer.x, layer.error, layer.colour_by, layer.columns,
                        layer.cut, layer.part, layer.file);
    };
    return source(a) == source(b);
}

double time_at(const Result& result, std::size_t frame) {
    return result.read(result.presentation().frame_time, {{frame < result.frame_count() ? frame : live_frame}})[0]
        .real();
}

/// The position of the second run's frame at the same time.
Position position_in_other(const PlotRequest& request) {
    const Result &own = *request.result, &other = *request.other;
    Position position = request.position;
    if (own.frame_count() == 0 || other.frame_count() == 0) return position;
    const double time = time_at(own, position.frame);
    position.frame = std::min(position.frame, own.frame_count() - 1);
    if (position.frame >= other.frame_count() || time_at(other, position.frame) != time)
        position.frame = other.frame_nearest(other.presentation().frame_time, time);
    return position;
}

/// A text such as "t = 1" if the second run has no frame at the first run's time; otherwise empty.
QString other_time(const PlotRequest& request) {
    if (request.result->frame_count() == 0 || request.other->frame_count() == 0) return {};
    const double own = time_at(*request.result, request.position.frame),
                 other = time_at(*request.other, position_in_other(request).frame);
    const std::string& time = request.other->presentation().frame_time;
    if (std::abs(own - other) <= 1e-9 * std::abs(own)) return {};
    return qt(request.other->symbol(time)) + " = " + quantity_text(other, request.other->dataset(time).units);
}

QString caption_of(const std::vector<Remark>& remarks) {
    QStringList parts;
    for (const auto& [symbol, units, value] : remarks)
        parts.append(qt(symbol) + (value ? " = " + quantity_text(*value, units, 4) : ""));
    return parts.join(", ");
}

std::map<std::string, std::vector<ClickTarget>> picks_of(const std::vector<LoadedLayer>& layers) {
    std::map<std::string, std::vector<ClickTarget>> picks;
    for (const LoadedLayer& layer : layers) {
        const LayerData& data = layer.data;
        for (std::size_t k = 0; data.picks && k < data.picks->values.size(); ++k) {
            if (data.picks->values[k] >= 0)
                picks[data.picks->name].push_back({point_of(data, k), static_cast<std::size_t>(data.picks->values[k])});
        }
    }
    return picks;
}

}  // namespace

void name_axes(const PlotRequest& request, Drawing& drawing) {
    const std::vector<std::string>& labels = request.view.labels;
    const std::size_t axes = drawing.kind == Kind::scene ? 3 : 2;
    for (std::size_t k = 0; k < labels.size() && k < axes + (drawing.bar ? 1 : 0); ++k) {
        if (!labels[k].empty()) (k < axes ? drawing.axes[k] : drawing.bar->plot_axis).symbol = qt(labels[k]);
    }
    apply_units(request.alignment, drawing);
}

PlotBuilder::PlotBuilder() = default;
PlotBuilder::~PlotBuilder() = default;

bool PlotBuilder::holds_data_for(const PlotRequest& request) const {
    const PlotRequest& old = loaded_for_;
    const bool same_part =
        !is_downsampled_ || (old.view.x_range == request.view.x_range && old.view.y_range == request.view.y_range);
    return plot_data_ && old.result == request.result && old.other == request.other &&
           old.difference == request.difference && old.position.selected == request.position.selected &&
           (!follows_timeline_ || old.position.frame == request.position.frame) &&
           kind_of(old.view) == kind_of(request.view) && same_part && old.view.crop == request.view.crop &&
           std::ranges::equal(old.view.layers, request.view.layers, reads_same_data);
}

void PlotBuilder::load(const PlotRequest& request) {
    const View& view = request.view;
    const Kind kind = kind_of(view);
    plot_data_.reset();
    other_time_.clear();
    is_downsampled_ = follows_timeline_ = false;
    const bool subtracts = request.other && request.difference && kind == Kind::map;
    std::vector<LoadedLayer> layers;
    for (const Layer& layer : view.layers) {
        LoadedLayer& loaded =
            layers.emplace_back(LoadedLayer{load_layer(*request.result, view, layer, request.position)});
        is_downsampled_ = is_downsampled_ || loaded.data.is_downsampled;
        follows_timeline_ = follows_timeline_ || loaded.data.follows_timeline;
        loaded.is_difference = subtracts && loaded.data.on_grid;
        if (request.other && loaded.data.follows_timeline) other_time_ = other_time(request);
        if (loaded.is_difference && !other_time_.isEmpty())
            throw InputError(request.other_name.toStdString() + " has no frame at this time; its nearest is at " +
                                 other_time_.toStdString(),
                             "Go to a time that both runs have, or switch Difference off.");
        if (loaded.is_difference)
            loaded.data = load_difference(*request.result, request.position, *request.other, position_in_other(request),
                                          view, layer);
        if (!request.other || kind != Kind::chart || !layer.file.empty()) continue;
        try {
            loaded.other = load_layer(*request.other, view, layer, position_in_other(request));
        } catch (const InputError&) {
            continue;  // A run without these data has no curve to overlay.
        }
    }
    legends_.clear();
    for (const LoadedLayer& layer : layers) legends_.push_back(layer.data.value.words.legend);
    picks_ = std::make_shared<const std::map<std::string, std::vector<ClickTarget>>>(picks_of(layers));
    const auto moving =
        std::ranges::find_if(layers, [](const LoadedLayer& layer) { return layer.data.follows_timeline; });
    caption_ = caption_of((moving != layers.end() ? *moving : layers[0]).data.remarks);
    if (subtracts) caption_ = request.name + " − " + request.other_name + (caption_.isEmpty() ? "" : ", " + caption_);
    if (kind == Kind::scene) {
        plot_data_ = make_scene_data(std::move(layers));
    } else {
        plot_data_ = (kind == Kind::map ? make_map_data : make_chart_data)(view, std::move(layers));
    }
    loaded_for_ = request;
}

void PlotBuilder::fill(const PlotRequest& request, Drawing& drawing) {
    if (request.view.layers.empty()) throw InputError("this view is empty", "Choose data for it from its menu.");
    if (drawing.kind == Kind::table) {
        load_table(request, drawing);
        return;
    }
    drawing.least_margins = request.alignment.margins;
    if (!holds_data_for(request)) load(request);
    drawing.caption = caption_;
    drawing.value_ranges.resize(request.view.layers.size());
    drawing.colour_ranges.resize(request.view.layers.size());
    drawing.picks = picks_;
    PlotRequest labelled = request;
    for (std::size_t k = 0; k < legends_.size(); ++k) {
        if (labelled.view.layers[k].label.empty()) labelled.view.layers[k].label = legends_[k];
    }
    plot_data_->build_drawing(labelled, drawing);
    name_axes(request, drawing);
    if (!drawing.other_name.isEmpty() && !other_time_.isEmpty()) drawing.other_name += " at " + other_time_;

    const Result& result = *request.result;
    const std::string &across = drawing.axes[0].name, &frame_time = result.presentation().frame_time;
    const auto key = result.presentation().frame_keys.find(across);
    const bool is_time =
        across == frame_time || (key != result.presentation().frame_keys.end() && key->second == frame_time);
    if (is_time && !across.empty() && request.position.frame < result.frame_count())
        drawing.time_cursor = scaled(drawing.axes[0].scale, time_at(result, request.position.frame));
}

std::shared_ptr<const Drawing> PlotBuilder::build_drawing(const PlotRequest& request) {
    const auto drawing =
        std::make_shared<Drawing>(Drawing{.kind = kind_of(request.view), .title = qt(request.view.title)});
    try {
        fill(request, *drawing);
    } catch (const NoDataYet& error) {
        drawing->problem = error;
        drawing->is_waiting = true;
    } catch (const InputError& error) {
        drawing->problem = error;
    } catch (const std::bad_alloc&) {
        drawing->problem.emplace("there is not enough memory to draw this",
                                 "Select a smaller part with the layer's `index`.");
    } catch (const std::exception& error) {
        drawing->problem.emplace(error.what(), "Check the view's settings.");
    }
    return drawing;
}

}  // namespace orrery::ui
