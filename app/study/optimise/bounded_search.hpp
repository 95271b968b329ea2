#pragma once

#include "app/study/fit/least_squares.hpp"

namespace orrery {

/// The cost at each of these points, or infinity where there is none.
using CostsAt = std::function<Numbers(const std::vector<Numbers>& points)>;

/// Samples the whole box, and then descends from the sample's lowest local minima with NLopt's Subplex method. It asks
/// for the same points in the same order whenever the costs are the same. Returns false if a descent did not settle.
bool search_within_bounds(const std::vector<Unknown>& unknowns, const CostsAt& costs_at);

}  // namespace orrery
