#include "models/pulse/stepping/segments.hpp"

#include <numeric>

namespace orrery::pulse {
namespace {

/// Whether Simpson's rule, which a step reduces to, integrates each function there to a small part of its total.
bool is_resolved(const Profiles& profiles, const std::vector<double>& totals, double from, double to) {
    for (std::size_t f = 0; f < profiles.size(); ++f) {
        const double simpson =
            (to - from) / 6 * (profiles(f, from) + 4 * profiles(f, std::midpoint(from, to)) + profiles(f, to));
        if (std::abs(simpson - profiles.integral(f, from, to)) > 1e-5 * totals[f]) return false;
    }
    return true;
}

}  // namespace

Breakpoints::Breakpoints(const Equation& equation) : element_(*equation.element) {
    add_for(equation.profiles);
    if (element_.medium->saturates()) add_for(Profiles(element_.medium->gain->peak));
    std::ranges::sort(positions_);
}

void Breakpoints::add_for(const Profiles& profiles) {
    const std::span<const double> breaks = profiles.breaks();
    if (breaks.size() == 2) return;
    std::vector<double> totals(profiles.size());
    for (std::size_t f = 0; f < totals.size(); ++f) {
        for (std::size_t k = 1; k < breaks.size(); ++k)
            totals[f] += std::abs(profiles.integral(f, breaks[k - 1], breaks[k]));
    }
    const auto is_jump = [&](std::size_t k) {
        for (std::size_t f = 0; f < totals.size() && breaks[k + 1] - breaks[k] < 1e-9; ++f) {
            if (std::abs(profiles(f, breaks[k + 1]) - profiles(f, breaks[k])) > 1e-3 * profiles.largest(f)) return true;
        }
        return false;
    };
    // Ranges of pieces, about one step long at most, are bisected until Simpson's rule resolves them.
    std::vector<std::pair<std::size_t, std::size_t>> open;
    for (std::size_t first = 0, k = 0; k + 1 < breaks.size(); ++k) {
        if (is_jump(k)) {
            positions_.insert(positions_.end(), {breaks[k], breaks[k + 1]});
            open.emplace_back(std::exchange(first, k + 1), k);
        } else if (k + 2 == breaks.size() ||
                   breaks[k + 1] - breaks[first] >= element_.medium->stepper.step / element_.length) {
            open.emplace_back(std::exchange(first, k + 1), k + 1);
        }
    }
    while (!open.empty()) {
        const auto [first, end] = open.back();
        open.pop_back();
        if (is_resolved(profiles, totals, breaks[first], breaks[end])) continue;
        const std::size_t middle = std::midpoint(first, end);
        positions_.insert(
            positions_.end(),
            {breaks[first], breaks[end], middle > first ? breaks[middle] : std::midpoint(breaks[first], breaks[end])});
        if (middle > first) open.insert(open.end(), {{first, middle}, {middle, end}});
    }
}

Segment Breakpoints::segment_from(double from, double start, double end) const {
    Segment segment{from, end, 1, false};
    if (const auto next = std::ranges::upper_bound(positions_, from); next != positions_.end())
        segment.to = std::min(*next, end);
    if (const auto& crystal = element_.medium->crystal; crystal && crystal->poling_period) {
        // A domain boundary this close to a row, in domain widths, is moved onto the row.
        constexpr double slack = 1e-6;
        const double width = *crystal->poling_period / 2 / element_.length, domain = std::floor(from / width + slack),
                     boundary = (domain + 1) * width;
        if (boundary < segment.to - slack * width) segment.to = boundary;
        segment.sign = std::fmod(domain, 2) == 0 ? 1 : -1;
    } else {
        segment.is_whole_row = from == start && segment.to == end;
    }
    return segment;
}

}  // namespace orrery::pulse
