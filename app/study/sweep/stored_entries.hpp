#pragma once

#include <filesystem>

#include "app/study/sweep/sweep_layout.hpp"

namespace orrery {

/// Reads the points of a shard's file, many at a time, and so is quick when they are asked for in order.
SweepLayout::ReadEntry stored_entries(const std::filesystem::path& shard);

}  // namespace orrery
