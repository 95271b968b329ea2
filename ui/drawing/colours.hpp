#pragma once

#include <QColor>
#include <array>

#include "app/views/layer_source.hpp"
#include "ui/drawing/scales.hpp"

namespace orrery::ui {

using ColourTable = std::array<QRgb, 256>;

/// Lightness rises evenly along each map, except that `diverging` falls towards both ends and `cyclic` is constant.
const ColourTable& colour_table(Layer::ColourMap map);

/// The layer's own colour, or else the next of Okabe and Ito's colour-blind-safe palette. Throws InputError if the
/// layer's colour is invalid.
QColor line_colour(const Layer& layer, std::size_t turn);

/// Maps a series' values to colours. A phase is dimmed where its modulus is small.
class Colouring {
public:
    /// `ends` is the range given in the project, if any. With `centred`, zero is in the middle.
    Colouring(const Series& series, Layer::ColourMap map, Scale scale, const std::vector<double>& ends,
              bool centred = false);

    PlotAxis plot_axis;
    const ColourTable* table;

    [[nodiscard]] std::uint8_t shade(double value) const {
        const double place = (scaled(plot_axis.scale, value) - plot_axis.range.low) * shades_per_value_;
        return static_cast<std::uint8_t>(std::min(std::max(0.0, place), 255.0));
    }

    /// NaN is transparent. Infinities get a red that is in no colour table.
    [[nodiscard]] QRgb operator()(double value) const {
        if (std::isfinite(value)) return (*table)[shade(value)];
        return std::isnan(value) ? 0 : qRgb(255, 0, 0);
    }
    [[nodiscard]] QRgb operator()(const Series& series, std::size_t index) const {
        const QRgb full = (*this)(series.values[index]);
        if (series.weights.empty()) return full;
        const int light =
            static_cast<int>(256 * std::sqrt(std::min(std::max(0.0, series.weights[index] * light_per_weight_), 1.0)));
        return qRgba(qRed(full) * light / 256, qGreen(full) * light / 256, qBlue(full) * light / 256, qAlpha(full));
    }

private:
    double shades_per_value_ = 0, light_per_weight_ = 0;
};

PlotAxis plot_axis_for(const Series& series, Range range, Scale scale = Scale::linear);

/// Whether the series holds counts or indices; see `PlotAxis::is_whole`.
bool is_whole(const Series& series);

}  // namespace orrery::ui
