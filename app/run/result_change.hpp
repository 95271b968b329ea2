#pragma once

#include "app/results/memory_result.hpp"

namespace orrery {

/// How far a dataset of `fine` lies from that of `coarse`, as a relative 2-norm at the coarse points. Where their axes
/// differ, the fine values are interpolated. A phase that is the same throughout one frame of a complex field does not
/// count. Returns nothing if they differ in the length of a dimension that has no axis, such as a list of events.
std::optional<double> relative_change(const Dataset& dataset, const MemoryResult& coarse, const MemoryResult& fine);

}  // namespace orrery
