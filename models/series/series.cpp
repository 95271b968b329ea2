#include "models/series/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "compute/base/text.hpp"

namespace orrery::series {
namespace {

/// The extreme of the samples in a window that moves on.
template <class Beats>
class RunningExtreme {
public:
    explicit RunningExtreme(std::span<const double> samples) : samples_(samples) {}

    double over(std::size_t first, std::size_t last) {
        while (!leaders_.empty() && !Beats()(samples_[leaders_.back()], samples_[last])) leaders_.pop_back();
        leaders_.push_back(last);
        while (leaders_.front() < first) leaders_.pop_front();
        return samples_[leaders_.front()];
    }

private:
    std::span<const double> samples_;
    std::deque<std::size_t> leaders_;
};

}  // namespace

Series::Series(const Setting& key, const Setting& keys)
    : name(key.name),
      place(key.place),
      window_place(keys["window"].place),
      data(key.data()),
      window(keys["window"].count()),
      flat_range(keys["flat_range"].number()) {
    if (is_complex(data->element)) key.refuse("the data are complex", "Save their real part or their modulus.");
    if (std::ranges::count_if(data->shape, [](std::size_t extent) { return extent != 1; }) > 1)
        key.refuse(fmt::format("the data have the shape {}, and not one column", format_shape(data->shape)),
                   "Choose one with `column`.");
    if (data->size() > most_samples)
        key.refuse(fmt::format("the series has {} samples, and the most is {}", data->size(), most_samples),
                   "Take a part of it.");
    if (window > data->size())
        keys["window"].refuse(
            fmt::format("the window of {} samples is longer than `{}`, which has {}", window, name, data->size()),
            "Shorten the window.");
}

Survey::Survey(std::span<const double> samples, std::size_t window, double flat_range)
    : states(samples.size() - window + 1, State::gap) {
    RunningExtreme<std::greater<>> highest(samples);
    RunningExtreme<std::less<>> lowest(samples);
    for (std::size_t last = 0, run = 0; last < samples.size(); ++last) {
        run = std::isfinite(samples[last]) ? run + 1 : 0;
        if (run == 0) continue;
        longest_clean_run = std::max(longest_clean_run, run);
        const std::size_t first = last + 1 - std::min(run, window);
        const double high = highest.over(first, last), low = lowest.over(first, last), range = high - low;
        if (run < window) continue;
        states[first] = range <= flat_range ? State::flat : State::regular;
        if (range <= flat_range) continue;
        least_range = std::min(least_range, range);
        greatest_range = std::max(greatest_range, range);
        if (range < 100 * 0x1p-24 * std::max(high, -low)) ++coarse;
    }
}

std::size_t Survey::count(State state) const {
    return static_cast<std::size_t>(std::ranges::count(states, state));
}

Survey examine(const Series& series, bool flats_take_part, Precision precision, Remarks& remarks) {
    Survey survey(series);
    const std::size_t regular = survey.count(State::regular), flat = survey.count(State::flat),
                      gaps = survey.count(State::gap);
    const std::string tally = fmt::format("of the {} windows of `{}`, {} touch a gap or NaN and {} are flat",
                                          series.count(), series.name, gaps, flat);
    if (regular + (flats_take_part ? flat : 0) == 0) {
        throw InputError(fmt::format("no window can take part: {}; the longest clean run has {} samples", tally,
                                     survey.longest_clean_run),
                         flat > 0 ? "Lengthen `window`, or lower `flat_range`." : "Shorten `window`, or fill the gaps.",
                         series.window_place);
    }
    const bool is_single = precision == Precision::float32;
    if (!(survey.greatest_range / survey.least_range < (is_single ? 1e28 : 1e250))) {
        throw InputError(
            fmt::format("its windows span from {:.3g} to {:.3g}, more than {} can compare", survey.least_range,
                        survey.greatest_range, name_of(precision)),
            fmt::format("Write values that only mark a fault as NaN{}.", is_single ? ", or use float64" : ""),
            series.place);
    }
    if (gaps + flat > 0) remarks.warnings.push_back(tally);
    const auto fits_float32 = [](double value) { return std::isnan(value) || static_cast<float>(value) == value; };
    if (2 * survey.coarse > regular && std::ranges::all_of(series.samples(), fits_float32)) {
        remarks.warnings.push_back(fmt::format(
            "`{}` has the precision of float32, and its typical window spans fewer than 100 of those steps: "
            "rounding shapes it. Store it as float64, or without its offset",
            series.name));
    }
    return survey;
}

// clang-format off
Key series_key(const std::string& name, const std::string& label, const std::string& help, bool required) {
    return {.name = name, .label = label, .type = Key::Type::data, .help = help, .group = "Data", .required = required, .one_column = true};
}

Key window_key(const std::string& help) {
    return {.name = "window", .label = "Window", .type = Key::Type::integer, .help = help, .group = "Windows", .required = true, .least = 3};
}

Key flat_range_key() {
    return {.name = "flat_range", .label = "Flat range", .help = "The largest peak-to-peak range of a flat window, in the data's unit: a stuck sensor's jitter.",
            .group = "Windows", .fallback = {0L}, .least = 0};
}

Key sample_rate_key() {
    return {.name = "sample_rate", .label = "Sample rate", .help = "Puts axes and tables in seconds. Keys and indices stay in samples.",
            .group = "Data", .unit = "Hz", .positive = true};
}
// clang-format on

}  // namespace orrery::series
