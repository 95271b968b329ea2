#include "models/tracker/scans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace orrery::tracker {

Scans::Scans(std::span<const double> numbers, std::size_t width, const std::vector<double>& times, const Setting& key)
    : numbers_(numbers.data()), width_(width), starts_(times.size() + 1) {
    double shortest = times.size() > 1 ? HUGE_VAL : 1;
    for (std::size_t k = 1; k < times.size(); ++k) shortest = std::min(shortest, times[k] - times[k - 1]);
    const double slack = shortest / 1000;
    auto scan_of = [&, scan = std::size_t{0}](std::size_t row) mutable {
        const double time = numbers[row * width];
        if (scan < times.size() && times[scan] == time) return scan;
        scan = static_cast<std::size_t>(std::ranges::lower_bound(times, time - slack) - times.begin());
        if (scan == times.size() || times[scan] > time + slack)
            key.refuse(fmt::format("row {}: the time {} matches no scan", row + 1, time),
                       fmt::format("It must lie within {:.3g} s of one. Check `times`, or `scans` and `dt`.", slack));
        return scan;
    };
    const std::size_t rows = numbers.size() / width;
    bool is_in_order = true;
    for (std::size_t row = 0, last = 0; row < rows; ++row) {
        const std::size_t scan = scan_of(row);
        is_in_order = is_in_order && scan >= last;
        ++starts_[(last = scan) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (is_in_order) return;
    order_.resize(rows);
    std::vector next = starts_;
    for (std::size_t row = 0; row < rows; ++row) order_[next[scan_of(row)]++] = row;
}

std::vector<double> times_in(std::span<const double> numbers, std::size_t width) {
    std::vector<double> times;
    for (std::size_t at = 0; at < numbers.size(); at += width) {
        if (times.empty() || times.back() != numbers[at]) times.push_back(numbers[at]);
    }
    std::ranges::sort(times);
    times.erase(std::ranges::unique(times).begin(), times.end());
    return times;
}

}  // namespace orrery::tracker
