#include "ui/drawing/trace.hpp"

#include <algorithm>
#include <numbers>
#include <unordered_set>

namespace orrery::ui {
namespace {

using Type = Layer::Type;
constexpr std::size_t block_points = 256;

/// Appends a point to the last piece. NaN ends that piece.
void extend(std::vector<QPolygonF>& pieces, double x, double y) {
    const bool is_gap = !std::isfinite(x) || std::isnan(y) || y == HUGE_VAL;
    if (pieces.empty() || (is_gap && !pieces.back().isEmpty())) pieces.emplace_back();
    if (!is_gap) pieces.back().append({x, y});
}

}  // namespace

Trace::Trace(LayerData data, Type type) : data_(std::move(data)), type_(type) {
    std::vector<double>&x = data_.axes[0].values, &y = data_.value.values;
    // Where the modulus vanishes, a phase is rounding noise.
    const double faint = 1e-8 * range_of(data_.value.weights).high;
    for (std::size_t j = 0; j < data_.value.weights.size(); ++j) {
        if (data_.value.weights[j] <= faint) y[j] = NAN;
    }
    if (type != Type::path && !data_.colour && !x.empty() && x.front() > x.back()) {
        for (std::vector<double>* values : {&x, &y, &data_.errors}) std::ranges::reverse(*values);
    }
    rises_ = std::ranges::adjacent_find(x, [](double a, double b) { return !(a <= b); }) == x.end();
    x_range_ = range_of(x);
    for (std::size_t first = 0; first < y.size(); first += block_points) {
        blocks_.push_back(range_of(std::span(y).subspan(first, std::min(block_points, y.size() - first))));
        y_range_.include(blocks_.back());
    }
    if (type == Type::region) x_range_.include(y_range_);
}

Range Trace::x_range(Scale scale) const {
    if (scale == Scale::linear || x_range_.is_empty()) return x_range_;
    return x_range_.low > 0 ? Range{scaled(scale, x_range_.low), scaled(scale, x_range_.high)} : range_of(xs(), scale);
}

std::size_t Trace::place_of(double x) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(xs(), x) - xs().begin());
}

Range Trace::extremes(std::size_t first, std::size_t end) const {
    Range range;
    while (first < end) {
        const bool whole_block = first % block_points == 0 && first + block_points <= end;
        if (whole_block) range.include(blocks_[first / block_points]);
        if (!whole_block) range.include(data_.value.values[first]);
        first += whole_block ? block_points : 1;
    }
    return range;
}

Slice Trace::visible(const PlotAxis& x) const {
    if (!rises_) return {0, xs().size()};
    const std::size_t first = std::max<std::size_t>(place_of(unscaled(x.scale, x.range.low)), 1) - 1;
    const auto end = std::ranges::upper_bound(xs(), unscaled(x.scale, x.range.high)) - xs().begin();
    return {first, std::min(static_cast<std::size_t>(end) + 1, xs().size()) - first};
}

Curve Trace::line(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns) const {
    const Slice seen = visible(x);
    const std::vector<double>& y = data_.value.values;
    style.dense = seen.count > 4 * columns;
    const auto add = [&](std::size_t j, double value) {
        extend(style.pieces, scaled(x.scale, xs()[j]), scaled(y_scale, value));
    };
    if (!style.dense || !rises_ || (type_ == Type::path && seen.count < 20'000)) {
        const std::size_t max_points = type_ == Type::path ? 1'000'000 : 20'000;  // A path would lose its corners.
        const std::size_t step = std::max<std::size_t>(1, divide_up(seen.count, max_points));
        std::optional<std::size_t> before;
        const auto go_to = [&](std::size_t j) {
            if (before == j) return;
            if (before && data_.value.is_phase && std::abs(y[j] - y[*before]) > std::numbers::pi) add(j, NAN);
            if (before && type_ == Type::steps) add(j, y[*before]);
            add(j, y[j]);
            before = j;
        };
        // Also keep the minimum and maximum of the points that each step skips.
        for (std::size_t first = seen.first, end = seen.first + seen.count; first < end; first += step) {
            std::size_t low = first, high = first;
            for (std::size_t j = first + 1; j < std::min(first + step, end); ++j) {
                if (y[j] < y[low] || std::isnan(y[low])) low = j;
                if (y[j] > y[high] || std::isnan(y[high])) high = j;
            }
            for (const std::size_t j : {first, std::min(low, high), std::max(low, high)}) go_to(j);
        }
        return style;
    }
    double last = y[seen.first];
    add(seen.first, last);
    for (std::size_t column = 1, first = seen.first + 1; column <= columns; ++column) {
        const double edge = unscaled(x.scale, x.range.at(static_cast<double>(column) / static_cast<double>(columns)));
        const std::size_t end = std::clamp(place_of(edge), first, seen.first + seen.count - 1);
        if (end == first) continue;
        const Range range = extremes(first, end);
        const bool low_first = std::abs(range.low - last) < std::abs(range.high - last);
        if (type_ == Type::steps) add(first, y[first - 1]);
        add(first, range.is_empty() ? NAN : (low_first ? range.low : range.high));
        add(end - 1, last = range.is_empty() ? NAN : (low_first ? range.high : range.low));
        if (type_ == Type::steps) add(end - 1, last = y[end - 1]);
        first = end;
    }
    if (type_ == Type::steps) add(seen.first + seen.count - 1, y[seen.first + seen.count - 2]);
    add(seen.first + seen.count - 1, y[seen.first + seen.count - 1]);
    return style;
}

Curve Trace::band(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns) const {
    const Slice seen = visible(x);
    const std::size_t run = std::max<std::size_t>(1, seen.count / (2 * columns)), end = seen.first + seen.count;
    std::vector<QPolygonF> lower, upper;
    for (std::size_t first = seen.first; first < end; first += run) {
        Range range;
        for (std::size_t j = first; j < std::min(first + run, end); ++j)
            range.include({data_.value.values[j] - data_.errors[j], data_.value.values[j] + data_.errors[j]});
        const auto add = [&](std::size_t j) {
            extend(lower, scaled(x.scale, xs()[j]), range.is_empty() ? NAN : scaled(y_scale, range.low));
            extend(upper, scaled(x.scale, xs()[j]), range.is_empty() ? NAN : scaled(y_scale, range.high));
        };
        add(first);
        if (type_ == Type::steps) add(std::min(first + run, end - 1));
    }
    style.shape = Curve::Shape::band;
    style.label.clear();
    for (std::size_t k = 0; k < lower.size(); ++k) style.pieces.insert(style.pieces.end(), {lower[k], upper[k]});
    return style;
}

// With many points, those that would overlap are drawn once.
Curve Trace::marks(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns, const Colouring* colouring,
                   Range y_seen) const {
    const Slice seen = visible(x);
    Range ys = y_seen;
    if (ys.is_empty() && y_scale == Scale::linear && seen.count == xs().size()) ys = y_range_;
    if (ys.is_empty()) ys = range_of(std::span(data_.value.values).subspan(seen.first, seen.count), y_scale);
    ys = ys.padded(0);
    const auto cells = static_cast<double>(columns) / 2;
    std::unordered_set<std::int64_t> taken;
    style.shape = Curve::Shape::marks;
    style.dense = seen.count > 5000;
    QPolygonF& points = style.pieces.emplace_back();
    for (std::size_t j = seen.first; j < seen.first + seen.count; ++j) {
        const QPointF point(scaled(x.scale, xs()[j]), scaled(y_scale, data_.value.values[j]));
        const double across = x.range.fraction_at(point.x());
        if (!std::isfinite(point.y()) || std::isnan(across) || across < -0.05 || across > 1.05) continue;
        const double up = std::clamp(ys.fraction_at(point.y()), -1.0, 2.0);
        if (style.dense && !taken.insert(qRound64(cells * across) * 65536 + qRound64(cells * up)).second) continue;
        points.append(point);
        if (colouring != nullptr) style.mark_colours.push_back((*colouring)(data_.colour->values[j]));
    }
    return style;
}

std::vector<Curve> Trace::curves(const Curve& style, const PlotAxis& x, Scale y_scale, std::size_t columns,
                                 const Colouring* colouring, Range y_seen) const {
    if (type_ == Type::points) return {marks(style, x, y_scale, columns, colouring, y_seen)};
    if (type_ == Type::region) {
        Curve regions = style;
        regions.shape = Curve::Shape::region;
        QPolygonF& ends = regions.pieces.emplace_back();
        for (std::size_t j = 0; j < xs().size(); ++j)
            ends.append({scaled(x.scale, xs()[j]), scaled(x.scale, data_.value.values[j])});
        return {regions};
    }
    if (data_.errors.empty()) return {line(style, x, y_scale, columns)};
    return {band(style, x, y_scale, columns), line(style, x, y_scale, columns)};
}

}  // namespace orrery::ui
