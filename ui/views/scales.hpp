#pragma once

#include <QColor>
#include <QString>
#include <vector>

/// From numbers to ticks and colours.
namespace orrery::ui {

struct Range {
    double low = 0, high = 1;

    [[nodiscard]] double span() const { return high - low; }
    [[nodiscard]] double fraction_at(double value) const { return (value - low) / span(); }
};

/// 1, 2 or 5 times a power of ten, giving at most about `count` intervals.
double tick_step(Range range, int count);

std::vector<double> ticks_in(Range range, int count);
QString tick_label(double value);

/// From dark blue through green to yellow, rising evenly in lightness. `fraction` is clamped to [0, 1].
QRgb sequential_colour(double fraction);

/// Hues of equal lightness round a circle; `brightness` from 0 to 1.
QRgb cyclic_colour(double radians, double brightness = 1);

}  // namespace orrery::ui
