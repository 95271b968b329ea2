#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Dates, which results store as seconds since 1970 in UTC.
namespace orrery {

/// The units string of the CF conventions.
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

/// The number of decimals of a second needed to show all of these times: 0, 3 or 6.
int date_decimals(std::span<const double> seconds);

/// As in "2026-03-02 14:30:00", with more decimals if needed. An out-of-range value is printed as a number.
std::string format_date(double seconds, int min_decimals = 0);

/// The same in ISO 8601, as in "2026-03-02T14:30:00Z".
std::string iso_date(double seconds, int min_decimals = 0);

}  // namespace orrery
