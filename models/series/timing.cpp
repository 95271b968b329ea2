#include "models/series/timing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/data/dates.hpp"
#include "models/series/series.hpp"

namespace orrery::series {
namespace {

constexpr const char* even_spacing_hint = "set times = false to treat the rows as evenly spaced, in the file's order.";

/// For example "30 min".
std::string format_interval(double seconds) {
    for (const auto& [size, unit] : {std::pair{86400.0, "d"}, {3600.0, "h"}, {60.0, "min"}, {1.0, "s"}, {1e-3, "ms"}}) {
        if (seconds >= size) return fmt::format("{:.4g} {}", seconds / size, unit);
    }
    return fmt::format("{:.4g} µs", seconds * 1e6);
}

/// The time of each row of a series, in increasing or decreasing order.
class TimeStamps {
public:
    TimeStamps(const Setting& series, const Setting& key, std::span<const double> times, bool is_date)
        : series_(series), key_(key), times_(times), is_date_(is_date) {
        if (times.size() != series.data()->size())
            key.refuse(fmt::format("there are {} times, and `{}` has {} samples", times.size(), series.name,
                                   series.data()->size()),
                       "Give one time for each sample.");
        for (std::size_t row = 0; row < times.size(); ++row) {
            if (!std::isfinite(times[row])) refuse(row, "the time is missing", "Fill it in");
        }
    }

    Sampling sampling() {
        find_order();
        const std::vector<std::size_t> places = sample_indices(usual_step());
        const std::size_t rows = times_.size(), samples = places.back() + 1;
        const Timing timing{sorted_time(0), sorted_time(rows - 1) - sorted_time(0), static_cast<double>(samples - 1),
                            is_date_};
        Sampling found{series_.data(), timing};
        found.notes.push_back(fmt::format(
            "`{}` has a sample every {}, according to its times{}{}", series_.name, format_interval(timing.step()),
            is_decreasing_ ? "; they decrease, so the series is reversed" : "",
            samples > rows ? fmt::format("; missing rows, {} in all, are NaN", samples - rows) : ""));
        double drift = 0;
        for (std::size_t k = 0; k < rows; ++k) drift = std::max(drift, std::abs(sorted_time(k) - timing.at(places[k])));
        if (drift > timing.step())
            found.warnings.push_back(
                fmt::format("the rate of `{}` drifts: its times differ by up to {} from a uniform axis", series_.name,
                            format_interval(drift)));
        if (!is_decreasing_ && samples == rows) return found;
        std::vector<double> values(samples, NAN);
        const auto given = series_.reals();
        for (std::size_t k = 0; k < rows; ++k) values[places[k]] = given[row_of(k)];
        found.data = shared({Shape{samples}, values});
        return found;
    }

private:
    [[nodiscard]] std::size_t row_of(std::size_t k) const { return is_decreasing_ ? times_.size() - 1 - k : k; }
    [[nodiscard]] double sorted_time(std::size_t k) const { return times_[row_of(k)]; }
    [[nodiscard]] double interval_before(std::size_t k) const { return sorted_time(k) - sorted_time(k - 1); }

    [[nodiscard]] std::string shown(std::size_t row) const {
        return is_date_ ? format_date(times_[row]) : fmt::format("{:.12g} s", times_[row]);
    }

    [[noreturn]] void refuse(std::size_t row, const std::string& cause, const char* hint) const {
        key_.refuse(fmt::format("row {} of `{}`: {}", row + 1, series_.name, cause),
                    fmt::format("{}, or {}", hint, even_spacing_hint));
    }

    [[noreturn]] void refuse_interval(std::size_t k, const std::string& cause, const char* hint) const {
        const std::size_t row = std::max(row_of(k), row_of(k - 1));
        refuse(row,
               fmt::format("{} is {} from the row above, {}", shown(row), format_interval(interval_before(k)), cause),
               hint);
    }

    void find_order() {
        std::size_t decreasing = 0;
        for (std::size_t row = 1; row < times_.size(); ++row) decreasing += times_[row] < times_[row - 1] ? 1 : 0;
        is_decreasing_ = 2 * decreasing >= times_.size();
        for (std::size_t row = 1; row < times_.size(); ++row) {
            if (times_[row] == times_[row - 1])
                refuse(row, fmt::format("the time {} is repeated", shown(row)), "Keep one row for each time");
            if ((times_[row] < times_[row - 1]) != is_decreasing_)
                refuse(row,
                       fmt::format("the time steps back from {} to {}", shown(is_decreasing_ ? row : row - 1),
                                   shown(is_decreasing_ ? row - 1 : row)),
                       "Sort the rows");
        }
    }

    /// The mean of the intervals near the median. The median itself includes the rounding error of the times, which
    /// would miscount the samples in a long gap.
    [[nodiscard]] double usual_step() const {
        std::vector<double> intervals;
        for (std::size_t k = 1; k < times_.size(); ++k) intervals.push_back(interval_before(k));
        const auto middle = intervals.begin() + (std::ssize(intervals) - 1) / 2;
        std::ranges::nth_element(intervals, middle);
        double sum = 0, count = 0;
        for (const double interval : intervals) {
            if (std::abs(interval - *middle) > *middle / 2) continue;
            sum += interval;
            ++count;
        }
        return sum / count;
    }

    /// The sample index of each row. The total is limited, so that one wrong time cannot fill the memory with NaN.
    [[nodiscard]] std::vector<std::size_t> sample_indices(double step) const {
        const std::size_t rows = times_.size(),
                          most = std::min(max_samples, rows + std::max<std::size_t>(10 * rows, 1'000'000));
        std::vector<std::size_t> places{0};
        std::size_t longest = 1;
        for (std::size_t k = 1; k < rows; ++k) longest = interval_before(k) > interval_before(longest) ? k : longest;
        for (std::size_t k = 1; k < rows; ++k) {
            const double steps = interval_before(k) / step, whole = std::round(steps);
            if (!std::isfinite(steps) || static_cast<double>(places.back()) + whole >= static_cast<double>(most))
                refuse_interval(longest, fmt::format("and filling the gaps would make over {} samples", most),
                                "Correct that time or use a part of the series");
            if (whole < 1 || std::abs(steps - whole) > 0.25)
                refuse_interval(k, "which is not a multiple of the usual step, " + format_interval(step),
                                "Resample the series");
            places.push_back(places.back() + static_cast<std::size_t>(whole));
        }
        return places;
    }

    const Setting &series_, &key_;
    std::span<const double> times_;
    bool is_date_, is_decreasing_ = false;
};

Sampling sampling_from_times(const Setting& key, const Setting& times, bool is_first) {
    const DataInfo& info = key.info();
    if ((times.given && !times.is_data()) || key.data()->size() < 2) return {key.data()};
    if (times.given && is_first)
        return TimeStamps(key, times, times.reals(), times.info().column(0).is_date).sampling();
    if (!info.times.empty()) return TimeStamps(key, times, info.times, info.of_times.is_date).sampling();
    return {key.data(), info.sample_rate ? std::optional(Timing{.steps = *info.sample_rate}) : std::nullopt};
}

}  // namespace

Sampling sampled(const Setting& key, const Setting& keys, const Sampling* first) {
    const Setting &times = keys["times"], &rate = keys["sample_rate"];
    Sampling found = sampling_from_times(key, times, first == nullptr);
    std::optional<Timing> expected;
    if (first != nullptr && first->timing)
        expected = {.seconds = first->timing->seconds, .steps = first->timing->steps};
    if (rate.given) expected = {.steps = rate.number()};
    if (!found.timing) found.timing = expected;
    if (expected && std::abs(found.timing->step() / expected->step() - 1) > 0.01)
        times.refuse(
            fmt::format("`{}` has a sample every {}, and {} one every {}", key.name,
                        format_interval(found.timing->step()),
                        rate.given ? "`sample_rate` gives" : "the other series has", format_interval(expected->step())),
            fmt::format("{}, or {}", rate.given ? "Remove `sample_rate`" : "Resample one of the two",
                        even_spacing_hint));
    return found;
}

}  // namespace orrery::series
