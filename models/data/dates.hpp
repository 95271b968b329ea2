#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Times that results hold as seconds since 1970, in UTC, and that people read as dates.
namespace orrery {

/// As the CF conventions write it.
constexpr const char* date_units = "seconds since 1970-01-01";

inline bool is_dated(std::string_view units) {
    return units == date_units;
}

inline const char* time_units(bool is_date) {
    return is_date ? date_units : "s";
}

struct Date {
    int year;
    unsigned month, day, hour, minute, second, microsecond;
};

/// To the nearest microsecond. Nothing outside the years 1 to 9999.
std::optional<Date> date_at(double seconds);

/// The number of decimals of a second that these times need: 0, 3 or 6.
int date_decimals(std::span<const double> seconds);

/// As in "2026-03-02 14:30:00", with more decimals if it needs them. A time out of range is printed as a number.
std::string format_date(double seconds, int min_decimals = 0);

/// The same in ISO 8601, as in "2026-03-02T14:30:00Z".
std::string iso_date(double seconds, int min_decimals = 0);

}  // namespace orrery
