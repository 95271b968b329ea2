#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// Numbers and times as people write them.
namespace orrery {

/// With that decimal sign, the other may group thousands, as may spaces and apostrophes.
std::optional<double> parse_number(std::string_view field, char decimal);

/// Empty, or a word such as NA.
bool means_missing(std::string_view field);

/// Seconds since 1970, or since midnight for a time alone. `day_first` counts only for dates such as 03/04/2026.
std::optional<double> parse_time(std::string_view field, bool day_first);

enum class FieldKind : std::uint8_t { text, missing, number, time };

/// In any convention.
FieldKind kind_of(std::string_view field);

/// Text that begins as a number does is a mistake in one, and no title.
bool begins_like_number(std::string_view field);

}  // namespace orrery
