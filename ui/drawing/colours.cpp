#include "ui/drawing/colours.hpp"

#include <algorithm>
#include <numbers>

#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

using Map = Layer::ColourMap;
constexpr double pi = std::numbers::pi;

/// Converts from Ottosson's Oklab, a perceptually uniform colour space. The hue is in degrees.
QRgb from_oklab(double lightness, double chroma, double hue) {
    const double a = chroma * std::cos(hue * pi / 180), b = chroma * std::sin(hue * pi / 180);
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

QRgb colour_at(Map map, double f) {
    const double outward = std::abs(2 * f - 1);
    switch (map) {
    case Map::heat:
        return from_oklab(0.1 + 0.87 * f, 0.02 + 0.16 * std::pow(std::sin(0.9 * pi * f), 0.8), 285 + 175 * f);
    case Map::grey: return from_oklab(0.1 + 0.9 * f, 0, 0);
    case Map::diverging:
        return from_oklab(0.97 - 0.57 * outward, 0.15 * std::sin(0.6 * pi * outward), f < 0.5 ? 257 : 27);
    case Map::cyclic: return from_oklab(0.74, 0.125, 360 * f);
    default: return from_oklab(0.18 + 0.76 * f, 0.07 + 0.03 * f + 0.07 * f * f * f, 290 - 185 * std::pow(f, 1.2));
    }
}

/// Starts at zero if that is close, and is never so narrow that rounding errors show as a pattern.
Range natural_range(const Series& series, Scale scale) {
    if (series.is_phase) return {-pi, pi};
    Range range = range_of(series.values, scale);
    if (scale != Scale::linear) range.low = std::max(range.low, range.high - (scale == Scale::db ? 40 : 8));
    if (scale == Scale::linear && range.low > 0 && range.low < 0.1 * range.high) range.low = 0;
    return range.padded(0, 1e-4);
}

}  // namespace

const ColourTable& colour_table(Map map) {
    static const auto tables = [] {
        std::array<ColourTable, 6> all{};
        for (std::size_t m = 0; m < all.size(); ++m) {
            for (std::size_t k = 0; k < 256; ++k)
                all[m][k] = colour_at(static_cast<Map>(m), static_cast<double>(k) / 255);
        }
        return all;
    }();
    return tables[static_cast<std::size_t>(map)];
}

QColor line_colour(const Layer& layer, std::size_t turn) {
    constexpr std::array<QRgb, 8> in_turn{0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                          0xD55E00, 0x56B4E9, 0x999999, 0xB8A800};
    if (layer.colour.empty()) return in_turn[turn % in_turn.size()];
    if (const QColor own = QColor::fromString(qt(layer.colour)); own.isValid()) return own;
    throw InputError("`" + abridged(layer.colour) + "` is not a colour",
                     "Write it like #0072b2, or use a name such as red.");
}

bool is_whole(const Series& series) {
    return series.units == "1" && std::ranges::all_of(series.values, [](double value) {
               return std::isnan(value) || value == std::floor(value);
           });
}

PlotAxis plot_axis_for(const Series& series, Range range, Scale scale) {
    return {series.name, qt(series.symbol), series.units, range, scale, series.is_phase};
}

Colouring::Colouring(const Series& series, Map map, Scale scale, const std::vector<double>& ends, bool centred) {
    Range range = natural_range(series, scale);
    const auto has_both_signs = [&](Range of) {
        return scale == Scale::linear && std::min(-of.low, of.high) > 0.2 * of.span();
    };
    if (centred || has_both_signs(range)) range = {-std::max(-range.low, range.high), std::max(-range.low, range.high)};
    plot_axis = plot_axis_for(series, given_range(ends, scale, range), scale);
    if (map == Map::automatic && series.is_phase) map = Map::cyclic;
    if (map == Map::automatic && has_both_signs(plot_axis.range)) map = Map::diverging;
    table = &colour_table(map);
    shades_per_value_ = 256 / plot_axis.range.span();
    light_per_weight_ = 1.5 / range_of(series.weights).high;
}

}  // namespace orrery::ui
