#pragma once

#include <QString>
#include <cmath>
#include <span>
#include <vector>

#include "models/views/view.hpp"

/// From numbers to ticks and labels.
namespace orrery::ui {

struct Range {
    double low = HUGE_VAL, high = -HUGE_VAL;  ///< Empty at first.

    [[nodiscard]] bool is_empty() const { return !(low <= high); }
    [[nodiscard]] double span() const { return high - low; }
    [[nodiscard]] double fraction_at(double value) const { return (value - low) / span(); }
    [[nodiscard]] double at(double fraction) const { return low + fraction * span(); }

    /// Values that are not finite leave it as it is.
    void include(double value) {
        if (!std::isfinite(value)) return;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    void include(const Range& other) {
        include(other.low);
        include(other.high);
    }

    /// With a margin, as a share of its span. A range that is empty, or narrower than `least` of its size, is widened.
    [[nodiscard]] Range padded(double margin, double least = 1e-12) const;
};

/// Figures place things by scaled values. On a logarithmic scale 0 and less become −∞.
inline double scaled(Scale scale, double value) {
    if (scale == Scale::linear) return value;
    return value <= 0 ? -HUGE_VAL : (scale == Scale::db ? 10 : 1) * std::log10(value);
}

inline double unscaled(Scale scale, double value) {
    return scale == Scale::linear ? value : std::pow(10, value / (scale == Scale::db ? 10 : 1));
}

/// Of the scaled values.
Range range_of(std::span<const double> values, Scale scale = Scale::linear);

/// A project's two ends, scaled; `otherwise` if it gives none.
Range given_range(const std::vector<double>& ends, Scale scale, Range otherwise);

/// An axis or a colour bar.
struct Ruler {
    std::string name;  ///< By which a picked row finds it.
    QString symbol;
    std::string units = "1";
    Range range{0, 1};  ///< Scaled.
    Scale scale = Scale::linear;
    bool is_phase = false;
    bool is_whole = false;  ///< It shows counts or indices, between which a tick would mean nothing.
};

struct Ticks {
    struct Tick {
        double at;
        QString label;  ///< None on a minor tick.
    };
    std::vector<Tick> ticks;
    QString title;  ///< With the unit or the power of ten in which the labels count.
};

/// At round values, at most about `count` of them.
Ticks ticks_of(const Ruler& ruler, int count);
std::vector<double> round_values(Range range, int count);

/// As in "835 nm" and "−1.2×10⁻⁶".
QString quantity_text(double value, const std::string& units = "1", int digits = 5);

}  // namespace orrery::ui
