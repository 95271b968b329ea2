#pragma once

#include <QString>
#include <cmath>
#include <span>
#include <vector>

#include <optional>
#include "models/views/view.hpp"

/// Axis ranges, ticks and labels.
namespace orrery::ui {

struct Range {
    double low = HUGE_VAL, high = -HUGE_VAL;  ///< Initially empty.

    [[nodiscard]] bool is_empty() const { return !(low <= high); }
    [[nodiscard]] double span() const { return high - low; }
    [[nodiscard]] double fraction_at(double value) const { return (value - low) / span(); }
    [[nodiscard]] double at(double fraction) const { return low + fraction * span(); }

    /// Non-finite values are ignored.
    void include(double value) {
        if (!std::isfinite(value)) return;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    void include(const Range& other) {
        include(other.low);
        include(other.high);
    }

    /// Adds a margin, as a fraction of the span. A range that is empty, or narrower than `least` times its magnitude,
    /// is widened.
    [[nodiscard]] Range padded(double margin, double least = 1e-12) const;
};

/// Figures position everything by scaled values. On a logarithmic scale, values of 0 or less become −∞.
inline double scaled(Scale scale, double value) {
    if (scale == Scale::linear) return value;
    return value <= 0 ? -HUGE_VAL : (scale == Scale::db ? 10 : 1) * std::log10(value);
}

inline double unscaled(Scale scale, double value) {
    return scale == Scale::linear ? value : std::pow(10, value / (scale == Scale::db ? 10 : 1));
}

/// The range of the scaled values.
Range range_of(std::span<const double> values, Scale scale = Scale::linear);

/// The range given in the project, scaled; `otherwise` if there is none.
Range given_range(const std::vector<double>& ends, Scale scale, Range otherwise);

/// The power of ten in which to print numbers of this size, and the unit with the matching prefix.
struct PrefixedUnit {
    PrefixedUnit(double size, const std::string& units);

    int exponent = 0;
    QString unit;
    bool is_in_unit = false;

    bool operator==(const PrefixedUnit&) const = default;
};

/// An axis or a colour bar.
struct PlotAxis {
    std::string name;  ///< Matches this axis to a column of a selected table row.
    QString symbol;
    std::string units = "1";
    Range range{0, 1};  ///< Scaled.
    Scale scale = Scale::linear;
    bool is_phase = false;
    bool is_whole = false;             ///< Shows counts or indices, so ticks are integers.
    std::optional<PrefixedUnit> unit;  ///< If other axes on the page have settled it.
};

struct Ticks {
    struct Tick {
        double at;
        QString label;  ///< Empty for a minor tick.
    };
    std::vector<Tick> ticks;
    QString title;  ///< Includes the labels' unit or power of ten.
};

/// At most about `count` ticks, at round values.
Ticks ticks_of(const PlotAxis& plot_axis, int count);
std::vector<double> round_values(Range range, int count);

/// As in "835 nm" and "−1.2×10⁻⁶".
QString quantity_text(double value, const std::string& units = "1", int digits = 5);

}  // namespace orrery::ui
