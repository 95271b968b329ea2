#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>

#include "app/data/data_source.hpp"

/// Numbers and times as people write them.
namespace orrery {

/// With that decimal sign, the other may group thousands, as may spaces and apostrophes.
std::optional<double> parse_number(std::string_view field, char decimal);

/// As in `(1+2j)` or `1 - 2i`. Nothing for a real number.
std::optional<std::complex<double>> parse_complex(std::string_view field);

/// Empty, or a word such as NA.
bool means_missing(std::string_view field);

/// As `#DIV/0!` or `#WERT!`, in any language.
bool is_spreadsheet_error(std::string_view field);

struct TimeStamp {
    double seconds;  ///< Since 1970, or without a date since midnight or the start.
    bool has_date = false, has_clock = false;
    bool depends_on_order = false;  ///< Its date is one such as 03/04/05.
};

std::optional<TimeStamp> parse_time(std::string_view field, DateOrder order);

/// In the first order that fits.
std::optional<TimeStamp> parse_time(std::string_view field);

enum class FieldKind : std::uint8_t { text, missing, number, time };

/// In any convention.
FieldKind kind_of(std::string_view field);

inline bool is_value(FieldKind kind) {
    return kind == FieldKind::number || kind == FieldKind::time;
}

/// Text that begins as a number does is a mistake in one, and no title.
bool begins_like_number(std::string_view field);

}  // namespace orrery
