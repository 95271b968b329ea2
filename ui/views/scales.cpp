#include "ui/views/scales.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace orrery::ui {
namespace {

constexpr std::size_t shades = 256;
using ColourTable = std::array<QRgb, shades>;

/// From Ottosson's Oklab, in which equal steps look equal.
QRgb from_oklab(double lightness, double chroma, double hue) {
    const double a = chroma * std::cos(hue), b = chroma * std::sin(hue);
    const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    const auto encoded = [](double linear) {
        const double c = std::clamp(linear, 0.0, 1.0);
        return qRound(255 * (c < 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055));
    };
    return qRgb(encoded(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                encoded(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                encoded(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s));
}

template <class Colour>
ColourTable table_of(Colour colour) {
    ColourTable table{};
    for (std::size_t k = 0; k < shades; ++k) table[k] = colour(static_cast<double>(k) / (shades - 1));
    return table;
}

QRgb look_up(const ColourTable& table, double fraction) {
    return table[static_cast<std::size_t>(qRound((fraction > 0 ? std::min(fraction, 1.0) : 0.0) * (shades - 1)))];
}

}  // namespace

double tick_step(Range range, int count) {
    const double rough = range.span() / std::max(count, 1), decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double multiple : {1, 2, 5}) {
        if (multiple * decade >= 0.999 * rough) return multiple * decade;
    }
    return 10 * decade;
}

std::vector<double> ticks_in(Range range, int count) {
    const double step = tick_step(range, count), first = std::ceil(range.low / step - 1e-9);
    std::vector<double> ticks;
    for (int k = 0; k <= count + 1 && (first + k) * step <= range.high + 1e-9 * step; ++k)
        ticks.push_back((first + k) * step + 0.0);
    return ticks;
}

QString tick_label(double value) {
    return QString::number(value, 'g', 6).replace('-', "−");
}

QRgb sequential_colour(double fraction) {
    static const ColourTable table = table_of([](double f) {
        return from_oklab(0.18 + 0.76 * f, 0.07 + 0.03 * f + 0.07 * f * f * f,
                          (290 - 185 * std::pow(f, 1.2)) * std::numbers::pi / 180);
    });
    return look_up(table, fraction);
}

QRgb cyclic_colour(double radians, double brightness) {
    static const ColourTable table =
        table_of([](double f) { return from_oklab(0.74, 0.125, 2 * std::numbers::pi * f); });
    const QRgb hue = look_up(table, radians / (2 * std::numbers::pi) + 0.5);
    const double dim = brightness > 0 ? std::min(brightness, 1.0) : 0.0;
    return qRgb(qRound(qRed(hue) * dim), qRound(qGreen(hue) * dim), qRound(qBlue(hue) * dim));
}

}  // namespace orrery::ui
