#include "app/views/layer_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "app/views/grid_data.hpp"

namespace orrery {
namespace {

using Type = Layer::Type;
using Part = Layer::Part;

std::size_t axes_of(const Layer& layer) {
    if (layer.type >= Type::isosurface) return 3;
    return layer.type >= Type::region || !layer.columns.empty() || !layer.cut.empty() ? 2 : 1;
}

void load_columns(LayerData& data, const Result& result, const LayerSource& source, const View& view,
                  const Layer& layer) {
    const Series table = source.read(layer.data, layer.part, source.all());
    const auto names = source.column_names();
    const auto column_at = [&](std::size_t column) {
        if (column >= source.extent(0))
            throw InputError(fmt::format("`{}` has only {} columns", layer.data, source.extent(0)),
                             "Change the layer's `columns`, which count from 0.");
        const std::string name = names.empty() ? fmt::format("column {}", column) : names[column];
        Series series{
            .name = name, .symbol = name, .units = source.column_units(column, table.units), .words = table.words};
        for (std::size_t j = column; j < table.values.size(); j += source.extent(0))
            series.values.push_back(table.values[j]);
        return series;
    };
    for (const double wanted : layer.columns.empty() ? std::vector<double>{0, 1} : layer.columns)
        data.axes.push_back(column_at(static_cast<std::size_t>(wanted)));
    for (const Selector& selector : result.presentation().selectors) {
        if (const auto found = std::ranges::find(names, selector.name);
            found != names.end() && layer.type == Type::points)
            data.picks = column_at(static_cast<std::size_t>(found - names.begin()));
    }
    if (data.axes.size() > (kind_of(view) == View::Kind::scene ? 3 : 2)) {
        data.colour = std::move(data.axes.back());
        data.axes.pop_back();
    }
    data.value = std::move(data.axes.back());
    data.axes.pop_back();
}

/// The fractional index of `value` among monotonic points; NaN outside them.
double place_among(const std::vector<double>& points, double value) {
    const double sign = points.back() < points.front() ? -1 : 1, slack = 1e-9 * sign * (points.back() - points.front());
    if (sign * (value - points.front()) < -slack || sign * (value - points.back()) > slack) return NAN;
    const auto after = std::ranges::partition_point(points, [&](double point) { return sign * point <= sign * value; });
    if (after == points.begin() || after == points.end())
        return after == points.begin() ? 0 : static_cast<double>(points.size() - 1);
    return static_cast<double>(after - points.begin() - 1) + (value - after[-1]) / (*after - after[-1]);
}

/// Samples a map bilinearly along a line: against x or y if it is parallel to one, and otherwise against distance.
void cut_along(LayerData& data, const std::vector<double>& ends) {
    const auto &x = data.axes[0].values, &y = data.axes[1].values;
    const bool along_x = ends[1] == ends[3], along_y = ends[0] == ends[2] && !along_x;
    const double length = std::hypot(ends[2] - ends[0], ends[3] - ends[1]);
    Series path = data.axes[along_y ? 1 : 0];
    if (along_x || along_y) {
        const auto [low, high] = std::minmax(ends[along_y ? 1 : 0], ends[along_y ? 3 : 2]);
        std::erase_if(path.values, [low = low, high = high](double point) { return point < low || point > high; });
        const Series& fixed = data.axes[along_y ? 0 : 1];
        data.remarks.push_back({fixed.symbol, fixed.units, ends[along_y ? 0 : 1]});
    } else {
        path = {"", "distance", data.axes[0].units, std::vector<double>(2 * std::max(x.size(), y.size()) + 1)};
        for (std::size_t j = 0; j < path.values.size(); ++j)
            path.values[j] = length * static_cast<double>(j) / static_cast<double>(path.values.size() - 1);
    }
    std::vector<double> samples;
    for (const double s : path.values) {
        const double u = place_among(x, along_x ? s : std::lerp(ends[0], ends[2], along_y ? 0 : s / length));
        const double v = place_among(y, along_y ? s : std::lerp(ends[1], ends[3], along_x ? 0 : s / length));
        std::complex<double> sum = std::isnan(u + v) ? NAN : 0;
        for (int corner = 0; corner < 4 && !std::isnan(u + v); ++corner) {
            const double i = std::floor(u) + (corner & 1), j = std::floor(v) + (corner >> 1);
            const double weight = (1 - std::abs(u - i)) * (1 - std::abs(v - j));
            if (weight <= 0) continue;
            const double value =
                data.value.values[static_cast<std::size_t>(j) * x.size() + static_cast<std::size_t>(i)];
            sum += data.value.is_phase ? std::polar(weight, value) : weight * value;
        }
        samples.push_back(data.value.is_phase ? std::arg(sum) : sum.real());
    }
    data.value.values = std::move(samples);
    data.value.weights.clear();
    data.axes = {std::move(path)};
    data.on_grid = false;
    data.window.clear();
}

/// The index by which the model's own views link a dataset to the timeline and the selectors.
std::vector<std::string> usual_index(const Result& result, const std::string& dataset) {
    if (result.presentation().indices.contains(dataset)) return result.presentation().indices.at(dataset);
    const auto& selectors = result.presentation().selectors;
    const auto is_word = [&](const std::string& entry) {
        return entry == at_frame || std::ranges::count(selectors, entry, &Selector::name) > 0;
    };
    for (const View& view : result.presentation().views) {
        for (const Layer& layer : view.layers) {
            if (layer.data == dataset) return {layer.index.begin(), std::ranges::find_if_not(layer.index, is_word)};
        }
    }
    return {};
}

}  // namespace

LayerData load_layer(const Result& result, const View& view, const Layer& layer, const Position& position,
                     bool downsample) {
    const LayerSource source(result, layer, position, axes_of(layer));
    LayerData data{.remarks = source.remarks(), .index = source.index(), .follows_timeline = source.follows_timeline()};
    if (!layer.cut.empty()) {
        load_grid(data, result, source, view, layer, false);
        cut_along(data, layer.cut);
    } else if (layer.type >= Type::image) {
        load_grid(data, result, source, view, layer, downsample);
    } else if (source.axis_count() == 2) {
        load_columns(data, result, source, view, layer);
    } else if (kind_of(view) == View::Kind::scene) {
        throw InputError("points in 3-D need three coordinates", "Give the layer `columns`.");
    } else {
        data.is_downsampled = downsample && view.crop;
        Slice part = wanted_part(result, source, 0, data.is_downsampled && view.x_range.empty());
        if (downsample && (!layer.x.empty() || result.study()))
            part = trimmed_to(part, coordinates(source, layer, 0, part).values, {});
        data.axes = {coordinates(source, layer, 0, part)};
        read_values(data, source, layer, {part});
    }
    if (!data.value.words.caption.empty()) data.remarks.push_back({data.value.words.caption});
    return data;
}

void subtract(LayerData& data, const LayerData& other) {
    for (std::size_t axis = 0; axis < data.axes.size(); ++axis) {
        const auto &own = data.axes[axis].values, &theirs = other.axes[axis].values;
        const double slack = 1e-6 * std::abs(own.back() - own.front());
        if (!std::ranges::equal(own, theirs, [&](double a, double b) { return std::abs(a - b) <= slack; }))
            throw InputError(fmt::format("the two runs have different points along {}", data.axes[axis].symbol),
                             "Compare runs on the same grid, or switch Difference off.");
    }
    for (std::size_t j = 0; j < data.value.values.size(); ++j) {
        double& value = data.value.values[j];
        value -= other.value.values[j];
        if (data.value.is_phase) value = std::remainder(value, 2 * std::numbers::pi);
    }
    data.value.symbol = "Δ" + std::string(data.value.symbol.starts_with('|') ? "" : " ") + data.value.symbol;
}

std::optional<Layer> pinned_point(const Result& result, const Layer& layer, const LayerData& data, std::size_t column,
                                  std::size_t row) {
    if (!data.follows_timeline && data.axes[1].name != result.presentation().frame_time) return std::nullopt;
    Layer line{.data = layer.data, .index = data.index, .part = layer.part, .scale = layer.scale};
    // Use coordinates where there are any, so that the point stays in place on another grid.
    for (const auto& [axis, place] : {std::pair{std::size_t{1}, row}, {0, column}}) {
        const bool has_scale = !data.axes[axis].name.empty() && (axis == 1 || layer.x.empty());
        *std::ranges::find(line.index, along) = has_scale ? fmt::format("@{:.9g}", data.axes[axis].values[place])
                                                          : std::to_string(data.window[axis].at(place));
    }
    line.index[0] = along;
    return line;
}

std::vector<Type> types_for(const Result& result, const std::string& dataset) {
    const Dataset& found = result.dataset(dataset);
    const auto scales = static_cast<std::size_t>(
        std::ranges::count_if(found.scales, [](const std::string& scale) { return !scale.empty(); }));
    const bool has_frames = result.has_frames(found) && scales > 1;
    const std::size_t axes = scales > 0 ? scales - (has_frames ? 1 : 0) : found.shape.size();
    std::vector<Type> types;
    if (scales == 0 && result.presentation().columns.contains(dataset)) return {Type::table, Type::points, Type::path};
    if (axes >= 3) types = {Type::isosurface, Type::slices, Type::volume};
    if (axes >= 2) types.insert(types.end(), {Type::image, Type::contours, Type::surface});
    types.insert(types.end(), {Type::line, Type::steps, Type::points});
    if (axes == 1 && has_frames) types.insert(types.end(), {Type::image, Type::contours, Type::surface});
    types.push_back(Type::table);
    return types;
}

std::string column_name(const Result& result, const std::string& dataset, std::size_t column) {
    const auto named = result.presentation().columns.find(dataset);
    if (named != result.presentation().columns.end() && column < named->second.size()) return named->second[column];
    const Dataset* found = result.find(dataset);
    for (const Selector& selector : result.presentation().selectors) {
        if (found != nullptr && selector.count == found->shape.back() && selector.axes.empty())
            return fmt::format("{} {}", selector.name, column + selector.counts_from);
    }
    return fmt::format("column {}", column);
}

View view_of(const Result& result, const std::string& dataset, Type type) {
    const Dataset& found = result.dataset(dataset);
    View view{.title = dataset, .layers = {{.type = type, .data = dataset}}};
    if (const auto index = usual_index(result, dataset);
        found.shape.size() >= index.size() + (type == Type::table ? 1 : axes_of(view.layers[0])))
        view.layers[0].index = index;
    const auto named = result.presentation().columns.find(dataset);
    const auto names = named != result.presentation().columns.end() ? named->second : std::vector<std::string>();
    const bool has_columns = found.shape.size() == 2 && found.scales[1].empty();
    if ((type == Type::points || type == Type::path) && has_columns && found.scales[0].empty() && found.shape[1] > 1) {
        const auto x = std::ranges::find(names, "x");
        const auto first = static_cast<double>(x == names.end() ? 0 : x - names.begin());
        view.layers[0].columns = {first, first + 1};
    } else if (default_view_kind(type) == View::Kind::chart && has_columns && found.shape[1] > 1 &&
               found.shape[1] <= 8) {
        view.layers.clear();
        for (std::size_t k = 0; k < found.shape[1]; ++k) {
            view.layers.push_back({.type = type,
                                   .data = dataset,
                                   .label = column_name(result, dataset, k),
                                   .index = {along, std::to_string(k)}});
        }
    }
    return view;
}

}  // namespace orrery
