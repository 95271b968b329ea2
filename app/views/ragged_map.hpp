#pragma once

#include "app/views/layer_data.hpp"

/// Maps in which each row has its own x, such as a sweep whose points have different grids.
namespace orrery {

/// The formula for x at each point of such a map; empty if all rows share one axis.
std::string x_by_row(const Result& result, const LayerSource& source, const Layer& layer);

/// Resamples the rows onto a common axis of at most `most` of their x values within `range`, which may be empty. Each
/// row is interpolated linearly, and is NaN outside its own points. Returns the common axis.
Series load_ragged_rows(LayerData& data, const LayerSource& source, const Layer& layer, const std::string& x,
                        const Slice& rows, const std::vector<double>& range, std::size_t most);

}  // namespace orrery
