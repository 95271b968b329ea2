#pragma once

#include "app/views/layer_source.hpp"

namespace orrery {

/// The numbers that one layer draws.
struct LayerData {
    /// x first. On a grid each has the points along its axis; otherwise each has one for every value.
    std::vector<Series> axes;
    bool on_grid = false;
    Series value;  ///< Of curves and points, their last coordinate.
    std::vector<double> errors;
    std::optional<Series> colour;
    std::optional<Series> picks;  ///< Of points: for each an index of the selector of this name.

    std::vector<Remark> remarks;
    std::vector<std::string> index;  ///< The layer's, with an entry for every dimension.
    bool follows_timeline = false;
    bool is_thinned = false;  ///< It was not read whole, so other ranges would show more.
    Slab window;              ///< The indices that were read along each axis of a grid.
};

/// Reads a layer of `view`. With `thinning`, a large grid is read only within the view's ranges, and at no more points
/// than a screen shows. Throws InputError.
LayerData load_layer(const Result& result, const View& view, const Layer& layer, const Position& position,
                     bool thinning = true);

/// `data` less `other`; of phases, within ±π. Throws InputError unless they lie on the same points.
void subtract(LayerData& data, const LayerData& other);

/// The value of a map's layer at its point (`column`, `row`), as a line against time. Nothing if it has no frames.
std::optional<Layer> pinned_point(const Result& result, const Layer& layer, const LayerData& data, std::size_t column,
                                  std::size_t row);

/// The types of layer that suit a dataset's shape, the best first.
std::vector<Layer::Type> types_for(const Result& result, const std::string& dataset);

/// A view of a dataset as such a layer. A chart has a line for each of a few columns.
View view_of(const Result& result, const std::string& dataset, Layer::Type type);

}  // namespace orrery
