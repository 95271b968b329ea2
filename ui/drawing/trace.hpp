#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// One layer of 2-D points, indexed so that any part can be downsampled to screen width without visiting every point.
class Trace {
public:
    Trace(LayerData data, Layer::Type type);

    [[nodiscard]] const LayerData& data() const { return data_; }
    [[nodiscard]] Range x_range(Scale scale) const;

    /// The curves within the range of `x`, which is `columns` pixels wide. A line keeps the minimum and maximum of each
    /// pixel column, so no peak is lost. `style` gives the colour and label. `y_seen` is the scaled range of y, if the
    /// view has one.
    [[nodiscard]] std::vector<Curve> curves(const Curve& style, const PlotAxis& x, Scale y_scale, std::size_t columns,
                                            const Colouring* colouring = nullptr, Range y_seen = {}) const;

private:
    [[nodiscard]] const std::vector<double>& xs() const { return data_.axes[0].values; }
    [[nodiscard]] std::size_t place_of(double x) const;
    [[nodiscard]] Range extremes(std::size_t first, std::size_t end) const;
    [[nodiscard]] Slice visible(const PlotAxis& x) const;
    [[nodiscard]] Curve line(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns) const;
    [[nodiscard]] Curve band(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns) const;
    [[nodiscard]] Curve marks(Curve style, const PlotAxis& x, Scale y_scale, std::size_t columns,
                              const Colouring* colouring, Range y_seen) const;

    LayerData data_;
    Layer::Type type_;
    bool rises_;
    Range x_range_, y_range_;
    std::vector<Range> blocks_;
};

}  // namespace orrery::ui
