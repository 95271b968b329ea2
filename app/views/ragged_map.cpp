#include "app/views/ragged_map.hpp"

#include <algorithm>
#include <cmath>

#include "app/views/grid_data.hpp"
#include "app/views/resampler.hpp"

namespace orrery {
namespace {

/// Calls `visit(window)` for a few rows at a time.
void for_each_strip(const LayerSource& source, const Slice& rows, const std::function<void(const Slab&)>& visit) {
    const std::size_t at_once = divide_up<std::size_t>(1U << 20U, source.extent(0));
    for (std::size_t row = 0; row < rows.count; row += at_once)
        visit({source.all()[0], {rows.at(row), std::min(at_once, rows.count - row), rows.step}});
}

/// Thins increasing points: keeps the first in each of `count` equal cells, and the last point.
void keep_one_per_cell(std::vector<double>& points, std::size_t count) {
    if (points.size() <= count) return;
    const double low = points.front(), high = points.back(), cells = static_cast<double>(count - 1) / (high - low);
    const auto dropped = std::ranges::unique(points, {}, [&](double x) { return std::floor((x - low) * cells); });
    points.erase(dropped.begin(), dropped.end());
    if (points.back() < high) points.push_back(high);
}

/// Each row contributes one point beyond each end of the range.
void merge_row(std::vector<double>& merged, std::span<const double> row, const std::vector<double>& range) {
    std::vector<double> own;
    std::ranges::copy_if(row, std::back_inserter(own), [](double x) { return std::isfinite(x); });
    if (own.empty()) return;
    if (own.front() > own.back()) std::ranges::reverse(own);
    if (!std::ranges::is_sorted(own)) std::ranges::sort(own);
    const Slice part = trimmed_to({0, own.size()}, own, range);
    std::vector<double> both;
    std::ranges::set_union(merged, std::span(own).subspan(part.first, part.count), std::back_inserter(both));
    both.erase(std::ranges::unique(both).begin(), both.end());
    merged = std::move(both);
}

/// Resamples one row onto `axis`. Its values start at index `first` of `series`.
void append_row(Series& all, const Series& series, std::size_t first, std::span<const double> x,
                const std::vector<double>& axis) {
    std::vector<std::size_t> order;
    for (std::size_t j = 0; j < x.size(); ++j) {
        if (std::isfinite(x[j])) order.push_back(j);
    }
    const auto place_of = [&](std::size_t j) { return x[j]; };
    if (!order.empty() && x[order.front()] > x[order.back()]) std::ranges::reverse(order);
    if (!std::ranges::is_sorted(order, {}, place_of)) std::ranges::stable_sort(order, {}, place_of);

    // Evaluate on the union of the row's points and the axis first, so that downsampling keeps the row's peaks.
    std::vector<double> places;
    Series row{.is_phase = series.is_phase};
    const auto add = [&](double place, double value, double weight) {
        places.push_back(place);
        row.values.push_back(value);
        if (series.is_phase) row.weights.push_back(weight);
    };
    const auto add_own = [&](double place, std::size_t j) {
        add(place, series.values[first + j], series.is_phase ? series.weights[first + j] : 0);
    };
    auto next = order.begin();
    for (const double place : axis) {
        for (; next != order.end() && x[*next] < place; ++next) {
            if (place > axis.front()) add_own(x[*next], *next);
        }
        if (next != order.end() && x[*next] == place) {
            add_own(place, *next++);
        } else if (next == order.begin() || next == order.end()) {
            add(place, NAN, 0);
        } else {
            const double share = (place - x[next[-1]]) / (x[*next] - x[next[-1]]);
            add_own(place, share < 0.5 ? next[-1] : *next);
            if (!series.is_phase)
                row.values.back() = std::lerp(series.values[first + next[-1]], series.values[first + *next], share);
        }
    }
    if (places.size() > axis.size()) row = Resampler(places, axis).of(row, 1);
    all.values.insert(all.values.end(), row.values.begin(), row.values.end());
    all.weights.insert(all.weights.end(), row.weights.begin(), row.weights.end());
}

Series without_numbers(const Series& series) {
    return {series.name, series.symbol, series.units, {}, series.is_phase, {}, series.words};
}

}  // namespace

std::string x_by_row(const Result& result, const LayerSource& source, const Layer& layer) {
    const auto has_own_points = [&](std::size_t axis) {
        return result.find(source.scale_name(axis)) != nullptr && source.coordinates(axis, {0, 1}).name.empty();
    };
    std::string x = layer.x.empty() && has_own_points(0) ? source.scale_name(0) : "";
    if (!layer.x.empty()) {
        constexpr std::size_t samples = 16;
        Slab some = source.all();
        some[0].step = divide_up(some[0].count, samples);
        some[0].count = divide_up(some[0].count, some[0].step);
        const std::vector<double> places = source.read(layer.x, Layer::Part::automatic, some).values;
        for (std::size_t j = some[0].count; j < places.size() && x.empty(); ++j) {
            const double in_first_row = places[j % some[0].count];
            if (places[j] != in_first_row && !(std::isnan(places[j]) && std::isnan(in_first_row))) x = layer.x;
        }
    }
    if (source.axis_count() == 3 && (!x.empty() || has_own_points(1)))
        throw InputError("the layers of this volume lie on different grids",
                         "Show one of them with `index`, or give all points the same grid.");
    return x;
}

Series load_ragged_rows(LayerData& data, const LayerSource& source, const Layer& layer, const std::string& x,
                        const Slice& rows, const std::vector<double>& range, std::size_t most) {
    const std::size_t width = source.extent(0);
    Series axis = source.read(x, Layer::Part::automatic, {{0, 1}, {rows.first, 1}});
    axis.values.clear();
    for_each_strip(source, rows, [&](const Slab& strip) {
        const std::vector<double> places = source.read(x, Layer::Part::automatic, strip).values;
        for (std::size_t first = 0; first < places.size(); first += width) {
            merge_row(axis.values, std::span(places).subspan(first, width), range);
            keep_one_per_cell(axis.values, 16 * most);
        }
    });
    if (axis.values.empty()) throw NoDataYet(layer.data);
    keep_one_per_cell(axis.values, most);

    for_each_strip(source, rows, [&](const Slab& strip) {
        const std::vector<double> places = source.read(x, Layer::Part::automatic, strip).values;
        LayerData own;
        read_values(own, source, layer, strip);
        if (strip[1].first == rows.first) {
            data.value = without_numbers(own.value);
            if (own.colour) data.colour = without_numbers(*own.colour);
        }
        for (std::size_t first = 0; first < places.size(); first += width) {
            const auto row = std::span(places).subspan(first, width);
            append_row(data.value, own.value, first, row, axis.values);
            if (own.colour) append_row(*data.colour, *own.colour, first, row, axis.values);
        }
    });
    return axis;
}

}  // namespace orrery
