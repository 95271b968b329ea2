#pragma once

#include "app/views/result.hpp"

namespace orrery {

/// Of a whole sweep. Under its own name each dataset has NaN at the points that are not done, and `last_NAME` is each
/// point's last entry. There is a selector for each dimension of the points.
Presentation present_sweep(const std::vector<Dataset>& stored, const Value& tree);

/// The table of a `[[study.axis]]`, or null, and its key.
const Value* axis_in(const Value& tree, std::size_t number);
std::string key_of_axis(const Value& tree, std::size_t number);

/// What `study_state` has at a point.
constexpr double point_done = 1, point_failed = -1;

}  // namespace orrery
