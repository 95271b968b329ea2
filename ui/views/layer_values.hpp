#pragma once

#include <optional>

#include "ui/runs/live_result.hpp"

namespace orrery::ui {

/// The part of an array that a layer picks, with its coordinates.
class LayerValues {
public:
    /// Nothing while the snapshot lacks any of it.
    static std::optional<LayerValues> of(const Layer& layer, const Snapshot& snapshot);

    /// Along x, y and z; 1 where the layer has no such axis.
    [[nodiscard]] std::size_t extent(std::size_t axis) const { return axis < axes_.size() ? axes_[axis].size() : 1; }
    [[nodiscard]] const std::vector<double>& axis(std::size_t axis) const { return axes_[axis]; }
    [[nodiscard]] double spacing(std::size_t axis) const {
        return extent(axis) > 1 ? axes_[axis][1] - axes_[axis][0] : 1;
    }

    /// `index` counts x fastest.
    [[nodiscard]] std::complex<double> raw(std::size_t index) const {
        return (*data_)[first_ + index * stride_ + (row_gap_ == 0 ? 0 : index / extent(0) * row_gap_)];
    }
    [[nodiscard]] double operator[](std::size_t index) const;

private:
    std::shared_ptr<const Array> data_;
    Layer::Part part_ = Layer::Part::real;
    std::size_t first_ = 0, stride_ = 1, row_gap_ = 0;
    std::vector<std::vector<double>> axes_;
};

}  // namespace orrery::ui
