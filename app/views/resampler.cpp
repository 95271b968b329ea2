#include "app/views/resampler.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {

bool is_even(const std::vector<double>& points) {
    const double step =
        (points.back() - points.front()) / static_cast<double>(std::max<std::size_t>(points.size(), 2) - 1);
    for (std::size_t j = 1; j < points.size(); ++j) {
        if (!(std::abs(points[j] - points[j - 1] - step) < 1e-3 * step)) return false;
    }
    return true;
}

std::vector<double> cell_centres(double low, double high, std::size_t count) {
    std::vector<double> centres(count);
    for (std::size_t k = 0; k < count; ++k)
        centres[k] = std::lerp(low, high, (static_cast<double>(k) + 0.5) / static_cast<double>(count));
    return centres;
}

Resampler::Resampler(const std::vector<double>& points, const std::vector<double>& centres) : points_(points.size()) {
    for (std::size_t j = 0; j < points.size(); ++j) {
        if (std::isfinite(points[j])) order_.push_back(j);
    }
    if (order_.empty()) throw InputError("the map has no finite coordinates", "Check the layer's `x`.");
    const auto place_of = [&](std::size_t j) { return points[j]; };
    if (!std::ranges::is_sorted(order_, {}, place_of)) std::ranges::stable_sort(order_, {}, place_of);
    const auto before = [&](double place) {
        return static_cast<std::size_t>(std::ranges::lower_bound(order_, place, {}, place_of) - order_.begin());
    };
    // The outer cells extend a whole step outwards, to include points beyond the outer centres.
    const std::size_t last = centres.size() - 1;
    std::size_t first = last == 0 ? 0 : before(2 * centres[0] - centres[1]);
    for (std::size_t k = 0; k <= last; ++k) {
        const std::size_t end =
            last == 0 ? order_.size()
                      : before(k < last ? (centres[k] + centres[k + 1]) / 2 : 2 * centres[k] - centres[k - 1]);
        const std::size_t above = order_[std::min(before(centres[k]), order_.size() - 1)],
                          below = order_[std::max<std::size_t>(before(centres[k]), 1) - 1];
        cells_.push_back({first, end, points[above] - centres[k] <= centres[k] - points[below] ? above : below});
        drops_points_ = drops_points_ || end > first + 1;
        first = end;
    }
}

std::vector<double> Resampler::nearest_of(const std::vector<double>& values, std::size_t stride) const {
    std::vector<double> shown(values.size() / points_ * cells_.size());
    double* to = shown.data();
    for (std::size_t block = 0; block < values.size(); block += points_ * stride) {
        for (const Cell& cell : cells_) {
            const double* from = &values[block + cell.nearest * stride];
            for (std::size_t j = 0; j < stride; ++j) *to++ = from[j];
        }
    }
    return shown;
}

void Resampler::restore_extremes(const double* values, double* shown, std::size_t stride) const {
    // Padded with a NaN cell at each end, against which every comparison is false.
    std::vector<double> lows((cells_.size() + 2) * stride, NAN);
    std::copy_n(shown, cells_.size() * stride, &lows[stride]);
    std::vector<double> highs = lows;
    for (std::size_t k = 0; k < cells_.size(); ++k) {
        double *low = &lows[(k + 1) * stride], *high = &highs[(k + 1) * stride];
        for (std::size_t point = cells_[k].first; point < cells_[k].end; ++point) {
            const double* from = values + order_[point] * stride;
            for (std::size_t j = 0; j < stride; ++j) {
                low[j] = from[j] < low[j] || std::isnan(low[j]) ? from[j] : low[j];
                high[j] = from[j] > high[j] || std::isnan(high[j]) ? from[j] : high[j];
            }
        }
    }
    for (std::size_t j = 0; j < cells_.size() * stride; ++j) {
        const std::size_t before = j, own = j + stride, after = j + 2 * stride;
        const bool is_peak = !(highs[before] > highs[own]) && !(highs[after] > highs[own]),
                   is_dip = !(lows[before] < lows[own]) && !(lows[after] < lows[own]);
        if (is_peak && is_dip) {
            const double rise = highs[own] - std::fmax(highs[before], highs[after]),
                         fall = std::fmin(lows[before], lows[after]) - lows[own];
            shown[j] = fall > rise ? lows[own] : highs[own];
        } else if (is_peak || is_dip) {
            shown[j] = is_peak ? highs[own] : lows[own];
        }
    }
}

Series Resampler::of(const Series& series, std::size_t stride) const {
    std::vector<double> shown = nearest_of(series.values, stride);
    if (drops_points_ && !series.is_phase) {
        for (std::size_t block = 0; block < series.values.size() / (points_ * stride); ++block)
            restore_extremes(&series.values[block * points_ * stride], &shown[block * cells_.size() * stride], stride);
    }
    return {series.name,      series.symbol,   series.units,
            std::move(shown), series.is_phase, nearest_of(series.weights, stride),
            series.words};
}

}  // namespace orrery
