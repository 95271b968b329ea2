#pragma once

#include <algorithm>
#include <cmath>

#include "models/model.hpp"
#include "models/series/timing.hpp"

/// Shared by the time-series models: windows, their distances, and the recurrence for their correlations.
namespace orrery::series {

enum class State : std::uint8_t { regular, flat, gap };

/// The GPU kernel packs a window index into 28 bits.
constexpr std::size_t max_samples = (std::size_t{1} << 28U) - 1;

/// The state of each window of a series, and statistics of their ranges.
struct WindowSummary {
    WindowSummary() = default;
    WindowSummary(std::span<const double> samples, std::size_t window, double flat_range);

    [[nodiscard]] std::size_t count(State state) const;

    std::vector<State> states;
    double min_range = HUGE_VAL, greatest_range = 0;  ///< Peak to peak, over the regular windows.
    std::size_t longest_without_gap = 0;              ///< The most consecutive samples without a gap.
    std::size_t coarse = 0;                           ///< Regular windows that span fewer than 100 float32 steps.
};

/// `sampled`, for data that must be one real column.
Sampling sampled_column(const Setting& key, const Setting& keys, const Sampling* first);

/// A series and its window length, as read from a project.
struct Series : Sampling {
    /// Throws InputError unless the data are one real column at least as long as the window. For a model's second
    /// series, pass the `first`.
    Series(const Setting& key, const Setting& keys, const Series* first = nullptr);

    [[nodiscard]] std::span<const double> samples() const {
        return {reinterpret_cast<const double*>(data->bytes.data()), data->size()};
    }
    [[nodiscard]] std::size_t count() const { return data->size() - window + 1; }
    [[nodiscard]] bool has_the_samples_of(const Series& other) const {
        return std::ranges::equal(data->bytes, other.data->bytes);
    }

    std::string name, units;
    Place place, window_place;
    std::size_t window;
    double flat_range;
    WindowSummary summary;
};

/// Throws InputError if no window is usable, or if the amplitudes exceed the range of the precision. Warns of gaps,
/// flat windows and coarse quantisation.
const WindowSummary& examine(const Series& series, bool uses_flats, Precision precision, Remarks& remarks);

/// Which of a model's series a key holds. The key `times` belongs to the first.
enum class Role : std::uint8_t { first, second, optional_second };

/// The keys that the time-series models share.
Key series_key(const std::string& name, const std::string& label, const std::string& help, Role role);
Key window_key(const std::string& help);
Key flat_range_key();
Key sample_rate_key();
Key times_key(const std::string& series);

}  // namespace orrery::series
