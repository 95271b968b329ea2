#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>

#include "app/data/data_source.hpp"

/// Parsing numbers and times in the formats found in data files.
namespace orrery {

/// `decimal` is the decimal separator. The other of point and comma, spaces and apostrophes may separate thousands.
std::optional<double> parse_number(std::string_view field, char decimal);

/// Parses `(1+2j)` or `1 - 2i`. Empty for a real number.
std::optional<std::complex<double>> parse_complex(std::string_view field);

/// True for an empty field or a word such as NA.
bool means_missing(std::string_view field);

/// True for `#DIV/0!`, `#WERT!` and their equivalents in any language.
bool is_spreadsheet_error(std::string_view field);

struct TimeStamp {
    double seconds;  ///< Since 1970; without a date, since midnight or the start.
    bool has_date = false, has_clock = false;
    bool depends_on_order = false;  ///< The date is ambiguous, like 03/04/05.
};

std::optional<TimeStamp> parse_time(std::string_view field, DateOrder order);

/// Uses the first date order that fits.
std::optional<TimeStamp> parse_time(std::string_view field);

enum class FieldKind : std::uint8_t { text, missing, number, time };

/// Tries every decimal separator and date order.
FieldKind kind_of(std::string_view field);

inline bool is_value(FieldKind kind) {
    return kind == FieldKind::number || kind == FieldKind::time;
}

/// Text that starts like a number is treated as a malformed number, not as a title.
bool begins_like_number(std::string_view field);

}  // namespace orrery
