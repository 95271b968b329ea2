#include "app/views/grid_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/views/ragged_map.hpp"
#include "app/views/resampler.hpp"

namespace orrery {
namespace {

using Part = Layer::Part;

constexpr std::size_t max_searched = std::size_t{1} << 25U, max_at_once = std::size_t{1} << 23U;

std::vector<double> indices_in(const Slice& part) {
    std::vector<double> indices(part.count);
    for (std::size_t j = 0; j < part.count; ++j) indices[j] = static_cast<double>(part.at(j));
    return indices;
}

Slice every(std::size_t step, const Slice& part) {
    return {part.first, divide_up(part.count, step), step};
}

/// Widens `part` so that it begins and ends on multiples of `spacing`, two of them if the axis has as many.
Slice on_nodes(const Slice& part, std::size_t spacing, std::size_t extent) {
    if (spacing == 1) return part;
    const std::size_t last = std::min(divide_up(part.at(part.count - 1), spacing), (extent - 1) / spacing),
                      first = std::min(part.first / spacing, std::max<std::size_t>(last, 1) - 1);
    return {first * spacing, (last - first) * spacing + 1};
}

/// The stride that leaves about `most` points. It is smaller for uneven points, so that the sparse end of the axis
/// keeps screen resolution, but leaves at most `limit`.
std::size_t step_for(const std::vector<double>& points, std::size_t most, std::size_t limit) {
    double widest = 0;
    for (std::size_t j = 2; j + 1 < points.size(); ++j) widest = std::max(widest, std::abs(points[j] - points[j - 1]));
    const double fine = 2 * std::abs(points.back() - points.front()) / (static_cast<double>(most) * widest);
    const std::size_t even = divide_up(points.size(), most);
    if (!(fine < static_cast<double>(even))) return even;
    return std::max(static_cast<std::size_t>(fine), divide_up(points.size(), limit));
}

/// The points to search for peaks behind a downsampled window: all that are known, or an even sample if there are too
/// many.
Slab searched_for(const Slab& window, const LayerSource& source) {
    Slab spans, searched;
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        const Slice& part = window[axis];
        spans.push_back({part.first, std::min(part.count * part.step, source.extent(axis) - part.first)});
        searched.push_back(every(std::min(source.spacing(axis), part.step), spans.back()));
    }
    for (;;) {
        std::size_t finest = 0;
        const auto spare = [&](std::size_t axis) {
            return static_cast<double>(window[axis].step) / static_cast<double>(searched[axis].step);
        };
        for (std::size_t axis = 1; axis < window.size(); ++axis) finest = spare(axis) > spare(finest) ? axis : finest;
        if (count_of(shape_of(searched)) <= max_searched || spare(finest) <= 1) return searched;
        searched[finest] = every(searched[finest].step + 1, spans[finest]);
    }
}

/// Restores the peaks and dips that lie between the points of a downsampled window.
void restore_peaks(LayerData& data, const Slab& searched, const std::function<Series(const Slab&)>& read) {
    if (searched == data.window || data.value.is_phase) return;
    const std::size_t last = searched.size() - 1;
    const auto thin = [&](Series& series, std::size_t axis) {
        if (searched[axis] == data.window[axis]) return;
        series = Resampler(indices_in(searched[axis]), indices_in(data.window[axis]))
                     .of(series, count_of(std::span<const std::size_t>(shape_of(data.window)).first(axis)));
    };
    const std::size_t at_once = divide_up(max_at_once * searched[last].count, count_of(shape_of(searched)));
    Series all;
    for (std::size_t first = 0; first < searched[last].count; first += at_once) {
        Slab strip = searched;
        strip[last] = {searched[last].at(first), std::min(at_once, searched[last].count - first), searched[last].step};
        Series part = read(strip);
        for (std::size_t axis = 0; axis < last; ++axis) thin(part, axis);
        all.values.insert(all.values.end(), part.values.begin(), part.values.end());
    }
    thin(all, last);
    data.value.values = std::move(all.values);
}

/// Resamples onto even axes, which volume rendering needs.
void make_even(LayerData& data, std::size_t count) {
    for (std::size_t axis = 0, stride = 1; axis < data.axes.size(); stride *= data.axes[axis++].values.size()) {
        std::vector<double>& points = data.axes[axis].values;
        if (is_even(points)) continue;
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (const double point : points) {
            if (std::isfinite(point)) std::tie(low, high) = std::pair(std::min(low, point), std::max(high, point));
        }
        const std::vector<double> centres = cell_centres(low, high, std::min(count, 8 * points.size()));
        const Resampler downsample(points, centres);
        data.value = downsample.of(data.value, stride);
        if (data.colour) data.colour = downsample.of(*data.colour, stride);
        points = centres;
    }
}

void load_point_by_point(LayerData& data, const LayerSource& source, const Layer& layer, const std::string& x) {
    const Series rows = source.coordinates(1, data.window[1]);
    data.axes = {source.read(x, Part::automatic, data.window), {rows.name, rows.symbol, rows.units}};
    for (const double row : rows.values) data.axes[1].values.insert(data.axes[1].values.end(), source.extent(0), row);
    data.on_grid = false;
    read_values(data, source, layer, data.window);
}

}  // namespace

Series coordinates(const LayerSource& source, const Layer& layer, std::size_t axis, const Slice& part) {
    if (axis > 0 || layer.x.empty()) return source.coordinates(axis, part);
    Slab line(source.axis_count());
    line[0] = part;
    return source.read(layer.x, Part::automatic, line);
}

Slice trimmed_to(const Slice& part, const std::vector<double>& points, const std::vector<double>& range) {
    if (points.empty()) return part;
    std::size_t first = 0, last = points.size() - 1;
    const auto outside = [&](std::size_t a, std::size_t b) {
        return !std::isfinite(points[a]) || (!range.empty() && (std::max(points[a], points[b]) < range[0] ||
                                                                std::min(points[a], points[b]) > range[1]));
    };
    while (first + 1 < last && outside(first, first + 1)) ++first;
    while (first + 1 < last && outside(last, last - 1)) --last;
    return {part.first + first, last - first + 1};
}

Slice wanted_part(const Result& result, const LayerSource& source, std::size_t axis, bool crops) {
    const auto& occupied = result.presentation().occupied;
    return (crops && occupied ? occupied(result, source.scale_name(axis)) : std::nullopt).value_or(source.all()[axis]);
}

void read_values(LayerData& data, const LayerSource& source, const Layer& layer, const Slab& window) {
    data.value = source.read(layer.data, layer.part, window);
    if (!layer.error.empty()) data.errors = source.read(layer.error, Part::automatic, window).values;
    if (!layer.colour_by.empty())
        data.colour =
            source.read(layer.colour_by, source.is_complex(layer.colour_by) ? Part::phase : Part::automatic, window);
}

void load_grid(LayerData& data, const Result& result, const LayerSource& source, const View& view, const Layer& layer,
               bool downsample) {
    const bool is_map = kind_of(view) == View::Kind::map;
    const std::size_t most = source.axis_count() == 3 ? 192 : (is_map ? 2048 : 384);
    data.on_grid = true;
    data.window = source.all();
    if (count_of(shape_of(data.window)) == 0) throw NoDataYet(layer.data);
    const std::string ragged_x = x_by_row(result, source, layer);
    if (!ragged_x.empty() && !downsample && layer.cut.empty()) {
        load_point_by_point(data, source, layer, ragged_x);
        return;
    }
    const auto range_along = [&](std::size_t axis) {
        return is_map ? (axis == 0 ? view.x_range : view.y_range) : std::vector<double>();
    };
    data.axes.resize(data.window.size());
    // From the last axis to x, so that x can use the point budget that the others leave.
    for (std::size_t axis = data.window.size(), others = 1; axis-- > (ragged_x.empty() ? 0 : 1);) {
        Slice& part = data.window[axis];
        if (const std::size_t known = source.spacing(axis);
            downsample && (part.count > most || view.crop || known > 1)) {
            part = wanted_part(result, source, axis, view.crop && range_along(axis).empty());
            part = trimmed_to(part, coordinates(source, layer, axis, part).values, range_along(axis));
            part = on_nodes(part, known, source.extent(axis));
            const std::size_t limit = is_map && axis == 0 ? std::max(most, max_at_once / others) : most;
            part = every(round_up(step_for(coordinates(source, layer, axis, part).values, most, limit), known), part);
            data.is_downsampled = is_map;
        } else if (downsample && result.study()) {  // A study's axes are padded.
            part = trimmed_to(part, coordinates(source, layer, axis, part).values, {});
        }
        data.axes[axis] = coordinates(source, layer, axis, part);
        others *= part.count;
    }
    if (!ragged_x.empty()) {
        const std::size_t room = std::clamp(max_at_once / data.window[1].count, most, 8 * most);
        data.axes[0] = load_ragged_rows(data, source, layer, ragged_x, data.window[1], range_along(0),
                                        is_map || !downsample ? room : most);
        data.is_downsampled = is_map;
        return;
    }
    read_values(data, source, layer, data.window);
    // Values with a caption are already the model's own summary of this window.
    if (data.value.words.caption.empty()) {
        const Slab searched = searched_for(data.window, source);
        restore_peaks(data, searched, [&](const Slab& strip) { return source.read(layer.data, layer.part, strip); });
        std::size_t skipped = 1;
        for (const Slice& part : searched) skipped *= part.step;
        if (skipped > 1) data.remarks.push_back({fmt::format("from one point in {}", skipped)});
    }
    if (downsample && source.axis_count() == 3) make_even(data, most);
}

LayerData load_difference(const Result& result, const Position& position, const Result& other,
                          const Position& other_position, const View& view, const Layer& layer) {
    LayerData data = load_layer(result, view, layer, position);
    const LayerData theirs = load_layer(other, view, layer, other_position);
    subtract(data, theirs);
    const LayerSource own(result, layer, position, 2), less(other, layer, other_position, 2);
    if (data.window != theirs.window || own.all() != less.all() || !data.value.words.caption.empty() ||
        !x_by_row(result, own, layer).empty())
        return data;
    restore_peaks(data, searched_for(data.window, own), [&](const Slab& strip) {
        Series difference = own.read(layer.data, layer.part, strip);
        std::ranges::transform(difference.values, less.read(layer.data, layer.part, strip).values,
                               difference.values.begin(), std::minus());
        return difference;
    });
    return data;
}

}  // namespace orrery
