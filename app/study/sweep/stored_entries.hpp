#pragma once

#include <filesystem>

#include "app/study/sweep/sweep_layout.hpp"

namespace orrery {

/// Reads a shard's points in blocks, which is fast for sequential access.
SweepLayout::ReadEntry stored_entries(const std::filesystem::path& shard);

}  // namespace orrery
