#include "ui/views/layer_values.hpp"

namespace orrery::ui {

std::optional<LayerValues> LayerValues::of(const Layer& layer, const Snapshot& snapshot) {
    const auto found = snapshot.find(layer.data);
    if (found == snapshot.end() || found->second->size() == 0) return std::nullopt;
    LayerValues values;
    values.data_ = found->second;
    values.part_ = layer.part;
    std::span<const std::size_t> shape = values.data_->shape;
    for (const std::size_t index : layer.index) {
        shape = shape.subspan(1);
        values.first_ += index * count_of(shape);
    }
    if (layer.column >= 0) {
        values.first_ += static_cast<std::size_t>(layer.column);
        values.stride_ = shape.back();
        shape = shape.first(shape.size() - 1);
    }
    Shape cut;
    if (layer.row >= 0) {
        values.first_ += static_cast<std::size_t>(layer.row) * shape[2];
        values.row_gap_ = (shape[1] - 1) * shape[2];
        shape = cut = {shape[0], shape[2]};
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto scale = axis < layer.axes.size() ? snapshot.find(layer.axes[axis]) : snapshot.end();
        std::vector<double>& coordinates = values.axes_.emplace_back(shape[shape.size() - 1 - axis]);
        if (axis < layer.axes.size() && (scale == snapshot.end() || scale->second->size() < coordinates.size()))
            return std::nullopt;
        for (std::size_t j = 0; j < coordinates.size(); ++j)
            coordinates[j] = scale == snapshot.end() ? static_cast<double>(j) : (*scale->second)[j].real();
    }
    return values;
}

double LayerValues::operator[](std::size_t index) const {
    const std::complex<double> value = raw(index);
    if (part_ == Layer::Part::phase) return std::arg(value);
    return part_ == Layer::Part::abs2 ? value.real() * value.real() + value.imag() * value.imag() : value.real();
}

}  // namespace orrery::ui
