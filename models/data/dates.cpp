#include "models/data/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace orrery {
namespace {

std::string written(double seconds, int min_decimals, char separator, const char* zone) {
    const auto date = date_at(seconds);
    if (!date) return fmt::format("{}", seconds);
    const auto decimals = static_cast<std::size_t>(std::max(min_decimals, date_decimals({&seconds, 1})));
    return fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}{}{}", date->year, date->month, date->day, separator,
                       date->hour, date->minute, date->second,
                       decimals == 0 ? "" : fmt::format(".{:06}", date->microsecond).substr(0, 1 + decimals), zone);
}

}  // namespace

std::optional<Date> date_at(double seconds) {
    namespace chrono = std::chrono;
    constexpr double start_of_year_1 = -62135596800, end_of_year_9999 = 253402300799;
    if (std::isnan(seconds) || seconds < start_of_year_1 || seconds > end_of_year_9999) return std::nullopt;
    const double whole = std::floor(seconds);
    const auto time = chrono::sys_seconds(chrono::seconds(std::llround(whole))) +
                      chrono::microseconds(std::llround((seconds - whole) * 1e6));
    const auto midnight = chrono::floor<chrono::days>(time);
    const chrono::year_month_day day(midnight);
    const chrono::hh_mm_ss clock(time - midnight);
    const auto count = [](auto duration) { return static_cast<unsigned>(duration.count()); };
    return Date{static_cast<int>(day.year()),     static_cast<unsigned>(day.month()),
                static_cast<unsigned>(day.day()), count(clock.hours()),
                count(clock.minutes()),           count(clock.seconds()),
                count(clock.subseconds())};
}

int date_decimals(std::span<const double> seconds) {
    int decimals = 0;
    for (const double time : seconds) {
        if (const auto date = date_at(time); date && date->microsecond != 0)
            decimals = std::max(decimals, date->microsecond % 1000 == 0 ? 3 : 6);
    }
    return decimals;
}

std::string format_date(double seconds, int min_decimals) {
    return written(seconds, min_decimals, ' ', "");
}

std::string iso_date(double seconds, int min_decimals) {
    return written(seconds, min_decimals, 'T', "Z");
}

}  // namespace orrery
