#pragma once

#include "app/views/layer_data.hpp"

/// The parts of `load_layer` that choose which points to read. All functions throw InputError.
namespace orrery {

/// The coordinates along one axis: the layer's `x`, or else the dimension's scale.
Series coordinates(const LayerSource& source, const Layer& layer, std::size_t axis, const Slice& part);

/// Trims `part`, whose coordinates are `points`, to the range plus one point at each end. Non-finite ends are dropped.
Slice trimmed_to(const Slice& part, const std::vector<double>& points, const std::vector<double>& range);

/// The whole axis, unless the view crops it.
Slice wanted_part(const Result& result, const LayerSource& source, std::size_t axis, bool crops);

void read_values(LayerData& data, const LayerSource& source, const Layer& layer, const Slab& window);

/// Without `downsample`, a map whose rows have different x is returned point by point, unless the layer is a cut.
void load_grid(LayerData& data, const Result& result, const LayerSource& source, const View& view, const Layer& layer,
               bool downsample);

/// The difference of a map layer between two results. Downsampling preserves the peaks of the difference.
LayerData load_difference(const Result& result, const Position& position, const Result& other,
                          const Position& other_position, const View& view, const Layer& layer);

}  // namespace orrery
