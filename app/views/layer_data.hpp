#pragma once

#include "app/views/layer_source.hpp"

namespace orrery {

/// The data that one layer draws.
struct LayerData {
    /// x first. On a grid, each holds the points along its axis; otherwise each has one entry per value.
    std::vector<Series> axes;
    bool on_grid = false;
    Series value;  ///< For curves and points, the last coordinate.
    std::vector<double> errors;
    std::optional<Series> colour;
    std::optional<Series> picks;  ///< For points: each point's index for the selector of this name.

    std::vector<Remark> remarks;
    std::vector<std::string> index;  ///< The layer's index, with an entry for every dimension.
    bool follows_timeline = false;
    bool is_downsampled = false;  ///< Only part was read, so zooming in would show more detail.
    Slab window;                  ///< The indices that were read along each axis of a grid.
};

/// Reads a layer of `view`. With `downsample`, a large grid is read only within the view's ranges and at screen
/// resolution. Throws InputError.
LayerData load_layer(const Result& result, const View& view, const Layer& layer, const Position& position,
                     bool downsample = true);

/// Subtracts `other` from `data`; phases wrap to ±π. Throws InputError unless both have the same points.
void subtract(LayerData& data, const LayerData& other);

/// A line layer of the map's value at (`column`, `row`) against time. Empty if the map has no frames.
std::optional<Layer> pinned_point(const Result& result, const Layer& layer, const LayerData& data, std::size_t column,
                                  std::size_t row);

/// The layer types that suit a dataset's shape, best first.
std::vector<Layer::Type> types_for(const Result& result, const std::string& dataset);

/// What a legend calls one index of a dataset's last dimension.
std::string column_name(const Result& result, const std::string& dataset, std::size_t column);

/// A view of a dataset with a layer of this type. A chart of a few columns has a line for each.
View view_of(const Result& result, const std::string& dataset, Layer::Type type);

}  // namespace orrery
