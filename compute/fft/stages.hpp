#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/fft/plan.hpp"

namespace orrery {

/// In forward order, for a smooth length. With `up_to_16` there may be fewer, which only a GPU can run.
std::vector<std::size_t> radices_of(std::size_t length, bool up_to_16 = false);

/// Replaces the plan's stages and table, and without Bluestein's algorithm its order of modes.
void set_stages(FftPlan& plan, std::span<const std::size_t> radices);

}  // namespace orrery
