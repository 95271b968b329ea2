#pragma once

#include <filesystem>

#include "app/results/attributes.hpp"

namespace orrery {

/// Which existing output may be replaced.
enum class Replace : std::uint8_t { nothing, same_study, anything };

/// Merges the shards of a sweep into the result that one machine would have produced. Throws InputError, before writing
/// anything, if a shard is missing, unfinished or from another study. If any point failed, the merged result is marked
/// as failed.
Attributes merge_shards(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& output,
                        Replace replace);

}  // namespace orrery
