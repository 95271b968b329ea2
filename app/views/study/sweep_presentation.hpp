#pragma once

#include "app/views/result.hpp"

namespace orrery {

/// The presentation of a whole sweep. Each dataset is NaN at points that are not done, and `last_NAME` is each point's
/// last entry. Each sweep dimension has a selector.
Presentation present_sweep(const std::vector<Dataset>& stored, const Value& tree);

/// The table of a `[[study.axis]]`, or null, and its key.
const Value* axis_in(const Value& tree, std::size_t number);
std::string key_of_axis(const Value& tree, std::size_t number);

/// The values of `study_state`.
constexpr double point_done = 1, point_failed = -1;

}  // namespace orrery
