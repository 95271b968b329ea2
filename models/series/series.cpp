#include "models/series/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <mutex>

#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::series {
namespace {

struct Extremes {
    double low = HUGE_VAL, high = -HUGE_VAL;

    [[nodiscard]] Extremes with(const Extremes& other) const {
        return {std::min(low, other.low), std::max(high, other.high)};
    }
};

/// Calls `visit(i, extremes)` for the windows from `first` to `end`; the extremes of a window with a gap are
/// meaningless. The samples are cut into blocks of one window length, so each window is a suffix of one block and a
/// prefix of the next (van Herk's method).
template <class Visit>
void visit_extremes(std::span<const double> samples, std::size_t window, std::size_t first, std::size_t end,
                    Visit visit) {
    const auto at = [&](std::size_t k) { return Extremes{samples[k], samples[k]}; };
    std::vector<Extremes> suffixes(std::min(window, end - first));
    for (std::size_t block = first; block < end; block += window) {
        const std::size_t count = std::min(window, end - block);
        Extremes suffix, prefix;
        for (std::size_t k = window; k-- > 0;) {
            suffix = suffix.with(at(block + k));
            if (k < count) suffixes[k] = suffix;
        }
        for (std::size_t k = 0; k < count; ++k) {
            prefix = prefix.with(at(block + k + window - 1));
            visit(block + k, suffixes[k].with(prefix));
        }
    }
}

/// Unused time stamps are not read, so that errors in them do not fail the run.
WantedColumns column_of_series(const Setting& times, bool is_first) {
    WantedColumns wanted = one_column();
    wanted.with_times = !times.given || (times.is_data() && !is_first);
    return wanted;
}

}  // namespace

Sampling sampled_column(const Setting& key, const Setting& keys, const Sampling* first) {
    const ArrayView& data = *key.data();
    if (is_complex(data.element)) key.refuse("the data are complex", "Save their real part or their modulus.");
    if (std::ranges::count_if(data.shape, [](std::size_t extent) { return extent != 1; }) > 1)
        key.refuse(fmt::format("the data have the shape {}, but must be one column", format_shape(data.shape)),
                   "Choose one with `column`.");
    if (data.size() > max_samples)
        key.refuse(fmt::format("the series has {} samples, and the limit is {}", data.size(), max_samples),
                   "Use a shorter part of it.");
    return sampled(key, keys, first);
}

Series::Series(const Setting& key, const Setting& keys, const Series* first)
    : Sampling(sampled_column(key, keys, first)),
      name(key.name),
      units(key.info().column(0).unit),
      place(key.place),
      window_place(keys["window"].place),
      window(keys["window"].count()),
      flat_range(keys["flat_range"].number()) {
    if (window > data->size())
        keys["window"].refuse(
            fmt::format("the window of {} samples is longer than `{}`, which has {}", window, name, data->size()),
            "Shorten the window.");
    summary = {samples(), window, flat_range};
}

WindowSummary::WindowSummary(std::span<const double> samples, std::size_t window, double flat_range)
    : states(samples.size() - window + 1, State::gap) {
    for (std::size_t first = 0; first < samples.size();) {
        std::size_t end = first;
        while (end < samples.size() && std::isfinite(samples[end])) ++end;
        longest_without_gap = std::max(longest_without_gap, end - first);
        if (end - first >= window) std::fill_n(&states[first], end - first - window + 1, State::regular);
        first = end + 1;
    }
    std::mutex mutex;
    const auto summarise_blocks = [&](std::size_t first, std::size_t end, std::size_t) {
        std::fesetenv(FE_DFL_ENV);  // Any non-zero range counts, so denormals must not be flushed.
        Extremes ranges;
        std::size_t coarse_here = 0;
        visit_extremes(samples, window, first * window, std::min(end * window, states.size()),
                       [&, state = states.data()](std::size_t i, Extremes found) {
                           if (state[i] == State::gap) return;
                           const double range = found.high - found.low;
                           if (range <= flat_range) {
                               state[i] = State::flat;
                               return;
                           }
                           ranges = ranges.with({range, range});
                           if (range < 100 * 0x1p-24 * std::max(found.high, -found.low)) ++coarse_here;
                       });
        const std::scoped_lock lock(mutex);
        min_range = std::min(min_range, ranges.low);
        greatest_range = std::max(greatest_range, ranges.high);
        coarse += coarse_here;
    };
    cpu::parallel_for(divide_up(states.size(), window), 2 * states.size(), summarise_blocks);
}

std::size_t WindowSummary::count(State state) const {
    return static_cast<std::size_t>(std::ranges::count(states, state));
}

const WindowSummary& examine(const Series& series, bool uses_flats, Precision precision, Remarks& remarks) {
    std::ranges::copy(series.notes, std::back_inserter(remarks.notes));
    std::ranges::copy(series.warnings, std::back_inserter(remarks.warnings));
    const WindowSummary& summary = series.summary;
    const std::size_t regular = summary.count(State::regular), flat = summary.count(State::flat),
                      gaps = summary.count(State::gap);
    const std::string counts = fmt::format("of the {} windows of `{}`, {} touch a gap or NaN and {} are flat",
                                           series.count(), series.name, gaps, flat);
    if (regular + (uses_flats ? flat : 0) == 0) {
        throw InputError(fmt::format("no window is usable: {}; the longest stretch without a gap has {} samples",
                                     counts, summary.longest_without_gap),
                         flat > 0 ? "Lengthen `window`, or lower `flat_range`." : "Shorten `window`, or fill the gaps.",
                         series.window_place);
    }
    const bool is_single = precision == Precision::float32;
    if (!(summary.greatest_range / summary.min_range < (is_single ? 1e28 : 1e250))) {
        throw InputError(
            fmt::format("the ranges of its windows vary from {:.3g} to {:.3g}, more than {} can compare",
                        summary.min_range, summary.greatest_range, name_of(precision)),
            fmt::format("Replace values that stand for missing data with NaN{}.", is_single ? ", or use float64" : ""),
            series.place, is_single && summary.greatest_range / summary.min_range < 1e250 ? use_float64() : Fix());
    }
    if (gaps + flat > 0) remarks.warnings.push_back(counts);
    const auto fits_float32 = [](double value) { return std::isnan(value) || static_cast<float>(value) == value; };
    if (2 * summary.coarse > regular && std::ranges::all_of(series.samples(), fits_float32)) {
        remarks.warnings.push_back(
            fmt::format("`{}` has only float32 precision, and a typical window spans fewer than 100 float32 steps, so "
                        "rounding distorts its shape. Store it as float64, or subtract its offset",
                        series.name));
    }
    return summary;
}

// clang-format off
Key series_key(const std::string& name, const std::string& label, const std::string& help, Role role) {
    return {.name = name, .label = label, .type = Key::Type::data, .help = help, .group = "Data", .required = role != Role::optional_second, .columns = one_column(),
            .columns_from = [role](const Setting& keys, const Scope&) { return column_of_series(keys["times"], role == Role::first); }};
}

Key times_key(const std::string& series) {
    return {.name = "times", .label = "Times", .type = Key::Type::data,
            .help = "The time of each row of `" + series + "`, in seconds or as time stamps. The times set the sample rate, the order and the gaps. `false` treats all rows as evenly spaced.",
            .group = "Data", .when_absent = "the file's column of time stamps, if it has exactly one", .or_false = true, .columns = one_column(column_named("time", "s"))};
}

Key window_key(const std::string& help) {
    return {.name = "window", .label = "Window", .type = Key::Type::integer, .help = help, .group = "Windows", .required = true, .least = 3};
}

Key flat_range_key() {
    return {.name = "flat_range", .label = "Flat range", .help = "A window counts as flat if its peak-to-peak range is at most this, in the data's unit. Set it to the jitter of a stuck sensor.",
            .group = "Windows", .fallback = {0L}, .least = 0};
}

Key sample_rate_key() {
    return {.name = "sample_rate", .label = "Sample rate", .help = "Converts axes and tables to seconds. Keys and indices stay in samples.",
            .group = "Data", .when_absent = "from the times, or a sound file", .unit = "Hz", .positive = true};
}
// clang-format on

}  // namespace orrery::series
