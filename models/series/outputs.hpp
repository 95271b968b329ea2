#pragma once

#include "models/series/series.hpp"

/// How the time-series models store and display their series.
namespace orrery::series {

/// Writes and commits a whole dataset.
template <class Values>
void publish(Sink& sink, const std::string& name, const Values& values, std::size_t entries) {
    sink.write(name, 0, std::as_bytes(std::span(values)));
    sink.commit(name, entries);
}

/// Publishes `value(k)` for each k below `count`, through a buffer that stays in the cache.
template <class Value>
void publish_each(Sink& sink, const std::string& name, std::size_t count, Value value) {
    std::vector<decltype(value(count))> part(std::min<std::size_t>(count, 1U << 14U));
    for (std::size_t done = 0; done < count; done += part.size()) {
        part.resize(std::min(part.size(), count - done));
        for (std::size_t k = 0; k < part.size(); ++k) part[k] = value(done + k);
        sink.write(name, done, std::as_bytes(std::span(part)));
    }
    sink.commit(name, count);
}

/// The axes of a series: `PREFIXposition` for window starts and `PREFIXsample_position` for samples. They are in
/// seconds if the sample times are known.
struct Axes {
    std::string prefix;

    [[nodiscard]] std::string of_windows() const { return prefix + "position"; }
    [[nodiscard]] std::string of_samples() const { return prefix + "sample_position"; }

    /// Declares both axes and the copy of the series.
    void declare(const Series& series, std::vector<Dataset>& datasets) const;
    void publish_with(const Series& series, Sink& sink) const;
};

void publish_states(Sink& sink, std::span<const State> states);

/// A series read back from a result.
class StoredSeries {
public:
    /// Throws InputError if the result does not contain the series.
    StoredSeries(const std::vector<Dataset>& datasets, std::string name, const std::string& prefix);

    /// The position of a sample on the axis; NaN for index −1, which marks an unused slot.
    [[nodiscard]] double position(const ResultReader& result, double index) const;

    /// The uniform axis through the first and last positions.
    [[nodiscard]] Timing timing(const ResultReader& result) const;

    /// The axis labels of a chart of z-normalised windows.
    [[nodiscard]] std::vector<std::string> shape_labels() const { return {units == "1" ? "sample" : "t (s)", "z"}; }

    /// Column headings for a table. The column `position` gets the units of the axes.
    [[nodiscard]] std::vector<Heading> headings(std::initializer_list<const char*> columns) const;

    /// Appends a window as rows of (sample, z-normalised value), then a row of NaN. Appends nothing if `start` is −1.
    void add_shape(const ResultReader& result, double start, std::vector<double>& rows) const;

    /// A table of the intervals (from, to) that the windows from `starts` cover.
    [[nodiscard]] Derived regions(const std::string& name,
                                  std::function<std::vector<double>(const ResultReader&)> starts) const;

    /// Sets the symbols that figures use for the axes.
    void label(Presentation& presentation) const;

    std::string name, units;  ///< `units` are those of the axes.
    Axes axes;
    std::size_t window, windows;
};

}  // namespace orrery::series
