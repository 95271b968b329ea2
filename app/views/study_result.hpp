#pragma once

#include "app/views/layer_source.hpp"

/// A study's result as views show it: one run, with its model's views, after a page about the whole study.
namespace orrery {

/// Of a fit its best run, of a sweep the point that `position` selects, and any other result as it is. A point keeps
/// the names of its datasets, and has those of the whole sweep as `all_NAME` and `last_NAME`. Throws InputError.
std::shared_ptr<const Result> as_shown(const std::shared_ptr<const Result>& result, const Position& position);

/// The keys that a fit or a sweep's point has changed, with their values. Of a point, `indices` say which.
Value::Table fitted_values(const Result& fit);
Value::Table values_at(const Result& sweep, const std::vector<std::size_t>& indices);

std::vector<std::size_t> point_at(const Result& sweep, const Position& position);

}  // namespace orrery
