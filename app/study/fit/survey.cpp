#include "app/study/fit/survey.hpp"

#include <algorithm>

namespace orrery {
namespace {

constexpr std::size_t first_points_a_key = 32, most_points = 1024;

double distance_between(const Numbers& a, const Numbers& b) {
    double squares = 0;
    for (std::size_t k = 0; k < a.size(); ++k) squares += (a[k] - b[k]) * (a[k] - b[k]);
    return std::sqrt(squares);
}

}  // namespace

// Over a range of decades, half of the points lie evenly in the logarithm.
double Survey::Side::share_at(double value) const {
    const double linear = (value - low) / (high - low);
    if (low <= 0 || high < 30 * low || value <= 0) return linear;
    return (linear + std::log(value / low) / std::log(high / low)) / 2;
}

double Survey::Side::value_at(double share) const {
    double below = low, above = high;
    for (int halving = 0; halving < 100; ++halving) {
        const double middle = (below + above) / 2;
        (share_at(middle) < share ? below : above) = middle;
    }
    return below;
}

// A Kronecker sequence, with the powers of the root of x^(d+1) = x + 1: it is even at any length, and has no period
// that an oscillating cost could share.
Survey::Survey(const std::vector<Unknown>& unknowns) {
    double root = 1;
    for (int turn = 0; turn < 60; ++turn) root = std::pow(1 + root, 1 / static_cast<double>(unknowns.size() + 1));
    for (const auto& [start, least, most, size] : unknowns) {
        const double low = start == 0 ? -size : std::min(start / 3, 3 * start),
                     high = start == 0 ? size : std::max(start / 3, 3 * start);
        sides_.push_back({std::isfinite(least) ? least : low, std::isfinite(most) ? most : high});
        strides_.push_back((strides_.empty() ? 1 : strides_.back()) / root);
    }
}

Numbers Survey::shares_of(std::size_t point) const {
    Numbers shares;
    for (const double stride : strides_) shares.push_back(std::fmod(0.5 + stride * static_cast<double>(point), 1));
    return shares;
}

Numbers Survey::values_of(std::size_t point) const {
    Numbers values = shares_of(point);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = sides_[k].value_at(values[k]);
    return values;
}

std::vector<Numbers> Survey::next_points() const {
    // Of random costs, one in 2d + 1 is lower than its 2d neighbours. A cost that is resolved has far fewer such.
    const bool is_fine = 3 * (2 * sides_.size() + 1) * valleys_.size() <= size();
    if (size() > 0 && (is_fine || 2 * size() > most_points)) return {};
    std::vector<Numbers> points(size() > 0 ? size() : first_points_a_key * sides_.size());
    for (std::size_t k = 0; k < points.size(); ++k) points[k] = values_of(size() + k);
    return points;
}

void Survey::add_costs(const Numbers& costs) {
    costs_.insert(costs_.end(), costs.begin(), costs.end());
    std::vector<Numbers> places;
    for (std::size_t point = 0; point < size(); ++point) places.push_back(shares_of(point));
    valleys_.clear();
    for (std::size_t point = 0; point < size(); ++point) {
        std::vector<std::pair<double, std::size_t>> neighbours;
        for (std::size_t other = 0; other < size(); ++other) {
            if (other != point) neighbours.emplace_back(distance_between(places[point], places[other]), other);
        }
        std::ranges::sort(neighbours);
        neighbours.resize(2 * sides_.size() + 1);
        // A plateau counts as many valleys, since a narrow one may hide in it.
        const auto is_lower = [&](const auto& other) { return costs_[other.second] < (1 - 1e-9) * costs_[point]; };
        if (std::isfinite(costs_[point]) && std::ranges::none_of(neighbours, is_lower))
            valleys_.emplace_back(point, neighbours[0].first);
    }
    std::ranges::stable_sort(valleys_, {}, [&](const auto& valley) { return costs_[valley.first]; });
}

std::optional<Numbers> Survey::take_start() {
    for (const auto& valley : valleys_) {
        const Numbers place = shares_of(valley.first);
        const auto is_near = [&](const Numbers& mark) { return distance_between(place, mark) < valley.second / 2; };
        if (std::ranges::any_of(marks_, is_near)) continue;
        marks_.push_back(place);
        return values_of(valley.first);
    }
    return std::nullopt;
}

void Survey::mark(const Numbers& values) {
    Numbers& place = marks_.emplace_back();
    for (std::size_t k = 0; k < sides_.size(); ++k) place.push_back(sides_[k].share_at(values[k]));
}

}  // namespace orrery
