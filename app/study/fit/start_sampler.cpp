#include "app/study/fit/start_sampler.hpp"

#include <algorithm>

namespace orrery {
namespace {

constexpr std::size_t initial_points_per_key = 32, max_points = 1024;

double distance_between(const Numbers& a, const Numbers& b) {
    double squares = 0;
    for (std::size_t k = 0; k < a.size(); ++k) squares += (a[k] - b[k]) * (a[k] - b[k]);
    return std::sqrt(squares);
}

}  // namespace

// Over a range of decades, half of the points are distributed evenly in the logarithm.
double StartSampler::Side::fraction_at(double value) const {
    const double linear = (value - low) / (high - low);
    if (low <= 0 || high < 30 * low || value <= 0) return linear;
    return (linear + std::log(value / low) / std::log(high / low)) / 2;
}

double StartSampler::Side::value_at(double share) const {
    double below = low, above = high;
    for (int halving = 0; halving < 100; ++halving) {
        const double middle = (below + above) / 2;
        (fraction_at(middle) < share ? below : above) = middle;
    }
    return below;
}

// A Kronecker sequence, from the powers of the root of x^(d+1) = x + 1. It is evenly distributed at any length, and has
// no period that could alias with an oscillating cost.
StartSampler::StartSampler(const std::vector<Unknown>& unknowns) {
    double root = 1;
    for (int turn = 0; turn < 60; ++turn) root = std::pow(1 + root, 1 / static_cast<double>(unknowns.size() + 1));
    for (const auto& [start, least, most, size] : unknowns) {
        const double low = start == 0 ? -size : std::min(start / 3, 3 * start),
                     high = start == 0 ? size : std::max(start / 3, 3 * start);
        sides_.push_back({std::isfinite(least) ? least : low, std::isfinite(most) ? most : high});
        strides_.push_back((strides_.empty() ? 1 : strides_.back()) / root);
    }
}

Numbers StartSampler::fractions_of(std::size_t point) const {
    Numbers shares;
    for (const double stride : strides_) shares.push_back(std::fmod(0.5 + stride * static_cast<double>(point), 1));
    return shares;
}

Numbers StartSampler::values_of(std::size_t point) const {
    Numbers values = fractions_of(point);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = sides_[k].value_at(values[k]);
    return values;
}

std::vector<Numbers> StartSampler::next_points() const {
    // For random costs, one point in 2d + 1 is lower than its 2d neighbours. A well-resolved cost has far fewer.
    const bool is_fine = 3 * (2 * sides_.size() + 1) * local_minima_.size() <= size();
    if (size() > 0 && (is_fine || 2 * size() > max_points)) return {};
    std::vector<Numbers> points(size() > 0 ? size() : initial_points_per_key * sides_.size());
    for (std::size_t k = 0; k < points.size(); ++k) points[k] = values_of(size() + k);
    return points;
}

void StartSampler::add_costs(const Numbers& costs) {
    costs_.insert(costs_.end(), costs.begin(), costs.end());
    std::vector<Numbers> places;
    for (std::size_t point = 0; point < size(); ++point) places.push_back(fractions_of(point));
    local_minima_.clear();
    for (std::size_t point = 0; point < size(); ++point) {
        std::vector<std::pair<double, std::size_t>> neighbours;
        for (std::size_t other = 0; other < size(); ++other) {
            if (other != point) neighbours.emplace_back(distance_between(places[point], places[other]), other);
        }
        std::ranges::sort(neighbours);
        neighbours.resize(2 * sides_.size() + 1);
        // A plateau counts as many local minima, since it may hide a narrow one.
        const auto is_lower = [&](const auto& other) { return costs_[other.second] < (1 - 1e-9) * costs_[point]; };
        if (std::isfinite(costs_[point]) && std::ranges::none_of(neighbours, is_lower))
            local_minima_.emplace_back(point, neighbours[0].first);
    }
    std::ranges::stable_sort(local_minima_, {}, [&](const auto& minimum) { return costs_[minimum.first]; });
}

std::optional<Numbers> StartSampler::take_start() {
    for (const auto& minimum : local_minima_) {
        const Numbers place = fractions_of(minimum.first);
        const auto is_near = [&](const Numbers& mark) { return distance_between(place, mark) < minimum.second / 2; };
        if (std::ranges::any_of(marks_, is_near)) continue;
        marks_.push_back(place);
        return values_of(minimum.first);
    }
    return std::nullopt;
}

void StartSampler::mark(const Numbers& values) {
    Numbers& place = marks_.emplace_back();
    for (std::size_t k = 0; k < sides_.size(); ++k) place.push_back(sides_[k].fraction_at(values[k]));
}

}  // namespace orrery
