#include "models/series/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/data/dates.hpp"

namespace orrery::series {

void Axes::declare(const Series& series, std::vector<Dataset>& datasets) const {
    const std::string units = series.timing ? time_units(series.timing->is_date) : "1";
    datasets.push_back({of_windows(), ElementType::float64, {series.count()}, {}, units});
    datasets.push_back({of_samples(), ElementType::float64, {series.data->size()}, {}, units});
    datasets.push_back({series.name, ElementType::float64, {series.data->size()}, {of_samples()}, series.units});
}

void Axes::publish_with(const Series& series, Sink& sink) const {
    const auto position = [timing = series.timing.value_or(Timing())](std::size_t k) { return timing.at(k); };
    publish_each(sink, of_samples(), series.data->size(), position);
    publish_each(sink, of_windows(), series.count(), position);
    publish(sink, series.name, series.samples(), series.data->size());
}

void publish_states(Sink& sink, std::span<const State> states) {
    publish_each(sink, "window_state", states.size(),
                 [&](std::size_t i) { return static_cast<std::int64_t>(states[i]); });
}

StoredSeries::StoredSeries(const std::vector<Dataset>& datasets, std::string own_name, const std::string& prefix)
    : name(std::move(own_name)), axes{prefix}, windows(dataset_named(datasets, axes.of_windows()).shape[0]) {
    units = dataset_named(datasets, axes.of_samples()).units;
    const std::size_t samples = dataset_named(datasets, name).shape[0];
    if (windows == 0 || windows + 2 > samples)
        throw InputError("the result's axes do not match the length of its series", "Run the project again.");
    window = samples - windows + 1;
}

double StoredSeries::position(const ResultReader& result, double index) const {
    return index >= 0 ? result.read(axes.of_samples(), {{static_cast<std::size_t>(index)}})[0].real() : NAN;
}

Timing StoredSeries::timing(const ResultReader& result) const {
    const std::size_t steps = windows + window - 2;
    const Array ends = result.read(axes.of_samples(), {{0, 2, steps}});
    return {ends[0].real(), ends[1].real() - ends[0].real(), static_cast<double>(steps)};
}

std::vector<Heading> StoredSeries::headings(std::initializer_list<const char*> columns) const {
    std::vector<Heading> all;
    for (const std::string column : columns) all.push_back({column, column == "position" ? units : "1"});
    return all;
}

void StoredSeries::add_shape(const ResultReader& result, double start, std::vector<double>& rows) const {
    if (!(start >= 0)) return;
    std::vector<double> values = to_doubles(result.read(name, {{static_cast<std::size_t>(start), window}}));
    const double first = values[0], m = static_cast<double>(window), step = timing(result).step();
    for (double& value : values) value -= first;
    const double mean = std::reduce(values.begin(), values.end()) / m;
    double norm = 0;
    for (const double value : values) norm = std::hypot(norm, value - mean);
    for (std::size_t k = 0; k < window; ++k)
        rows.insert(rows.end(),
                    {static_cast<double>(k) * step, norm == 0 ? 0 : (values[k] - mean) / norm * std::sqrt(m)});
    rows.insert(rows.end(), {NAN, NAN});
}

Derived StoredSeries::regions(const std::string& own_name,
                              std::function<std::vector<double>(const ResultReader&)> starts) const {
    const auto read = [*this, starts = std::move(starts)](const ResultReader& result, const Slab& slab) {
        std::vector<double> all = starts(result), ends;
        std::erase_if(all, [](double start) { return !(start >= 0); });
        std::ranges::sort(all);
        for (const double start : all) {
            if (ends.empty() || start > ends.back()) ends.insert(ends.end(), {start, start});
            ends.back() = start + static_cast<double>(window - 1);
        }
        const Timing axis = ends.empty() ? Timing() : timing(result);
        for (double& end : ends) end = axis.at(static_cast<std::size_t>(end));
        return rows_within(ends, 2, slab);
    };
    return {{own_name, ElementType::float64, {0, 2}, {}, units}, read};
}

void StoredSeries::label(Presentation& presentation) const {
    presentation.symbols[axes.of_windows()] = presentation.symbols[axes.of_samples()] = units == "1" ? "sample" : "t";
}

}  // namespace orrery::series
