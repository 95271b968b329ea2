#pragma once

#include <filesystem>

#include "app/results/attributes.hpp"

namespace orrery {

/// What may be replaced at the output.
enum class Replace : std::uint8_t { nothing, same_study, anything };

/// Joins the shards of a sweep into the result that one machine would have made. Throws InputError, having written
/// nothing, if one is missing, foreign or unfinished. If some points have failed, so has the whole.
Attributes merge_shards(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& output,
                        Replace replace);

}  // namespace orrery
