#pragma once

#include "app/views/layer_source.hpp"

/// A study's result as the views show it: a page about the whole study, then one run with its model's views.
namespace orrery {

/// Returns a fit's best run, the sweep point that `position` selects, or any other result unchanged. A point keeps its
/// datasets' names, and has the whole sweep's as `all_NAME` and `last_NAME`. Throws InputError.
std::shared_ptr<const Result> as_shown(const std::shared_ptr<const Result>& result, const Position& position);

/// One point with its datasets and parameters, but no views.
std::shared_ptr<const Result> bare_point(const std::shared_ptr<const Result>& sweep, const Indices& indices);

/// The keys that a fit or a sweep point changed, with their values. `indices` select the point.
Value::Table fitted_values(const Result& fit);
Value::Table values_at(const Result& sweep, const std::vector<std::size_t>& indices);

std::vector<std::size_t> point_at(const Result& sweep, const Position& position);

/// The dataset with the best values of a fit or of an optimisation.
const Dataset& best_values_of(const Result& fit);

}  // namespace orrery
