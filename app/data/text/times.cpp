#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <climits>
#include <cmath>

#include "app/data/text/fields.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Consumes tokens from the front of a field.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    [[nodiscard]] bool is_done() const { return rest_.empty(); }

    /// Consumes and returns one of these characters, or returns 0.
    char sign(std::string_view signs) {
        if (rest_.empty() || signs.find(rest_[0]) == std::string_view::npos) return 0;
        const char found = rest_[0];
        rest_.remove_prefix(1);
        return found;
    }

    void skip(std::string_view signs) { rest_.remove_prefix(std::min(rest_.find_first_not_of(signs), rest_.size())); }

    /// Case-insensitive.
    bool word(std::string_view wanted) {
        const auto same = [](char a, char b) { return std::tolower(static_cast<unsigned char>(a)) == b; };
        if (!std::ranges::equal(rest_.substr(0, wanted.size()), wanted, same)) return false;
        rest_.remove_prefix(wanted.size());
        return true;
    }

    struct Digits {
        int value = 0, count = 0;
    };

    Digits digits(int most) {
        Digits found;
        for (; found.count < most && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
             ++found.count, rest_.remove_prefix(1))
            found.value = 10 * found.value + (rest_[0] - '0');
        return found;
    }

    /// Consumes an English month name, in full or as three letters. Returns 1 to 12, or 0 if there is none.
    int month_name() {
        constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                         "may",       "june",     "july",     "august",
                                                         "september", "october",  "november", "december"};
        if (rest_.empty() || std::isalpha(static_cast<unsigned char>(rest_[0])) == 0) return 0;
        const auto* found =
            std::ranges::find_if(names, [&](std::string_view name) { return word(name) || word(name.substr(0, 3)); });
        return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
    }

private:
    std::string_view rest_;
};

std::optional<double> midnight_of(Scanner::Digits year, int month, int day) {
    using namespace std::chrono;
    if (year.count == 2) year = {year.value + (year.value < 69 ? 2000 : 1900), 4};  // As in POSIX.
    if (year.count != 4 || month > 12 || day > 31) return std::nullopt;
    const year_month_day date = std::chrono::year(year.value) / month / day;
    return date.ok() ? std::optional(86400.0 * static_cast<double>(sys_days(date).time_since_epoch().count()))
                     : std::nullopt;
}

std::optional<double> scan_date(Scanner& text, DateOrder order, bool& depends_on_order) {
    if (const int month = text.month_name()) {
        text.skip(". -");
        const int day = text.digits(2).value;
        text.skip(", -");
        return midnight_of(text.digits(4), month, day);
    }
    const Scanner::Digits first = text.digits(4);
    if (Scanner compact = text; first.count == 4) {  // 20261231T140000
        const auto month = compact.digits(2), day = compact.digits(2);
        if (day.count == 2 && Scanner(compact).sign("T") != 0) {
            text = compact;
            return midnight_of(first, month.value, day.value);
        }
    }
    const char mark = text.sign("-/. ");
    const int named = text.month_name(), second = named != 0 ? named : text.digits(2).value;
    if (mark == 0 || (mark == ' ' && named == 0) || text.sign({&mark, 1}) == 0) return std::nullopt;
    if (first.count == 4) return midnight_of(first, second, text.digits(2).value);
    const Scanner::Digits last = text.digits(4);
    if (named != 0) return midnight_of(last, second, first.value);
    // Dates with points never start with the month, and start with the year only if the project says so.
    depends_on_order = mark != '.';
    if (order == DateOrder::year_first) return last.count <= 2 ? midnight_of(first, second, last.value) : std::nullopt;
    return order == DateOrder::day_first || mark == '.' ? midnight_of(last, second, first.value)
                                                        : midnight_of(last, first.value, second);
}

double scan_fraction(Scanner& text) {
    if (text.sign(".,") == 0) return 0;
    const Scanner::Digits high = text.digits(9), low = text.digits(9);
    text.skip("0123456789");
    constexpr std::array<double, 10> powers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    return (high.value + low.value / powers.at(static_cast<std::size_t>(low.count))) /
           powers.at(static_cast<std::size_t>(high.count));
}

/// Without a date this may be a duration of any length.
std::optional<double> scan_clock(Scanner& text, bool follows_date) {
    const Scanner::Digits hour = text.digits(follows_date ? 2 : 9);
    const bool has_colon = text.sign(":") != 0;
    const Scanner::Digits minute = text.digits(2);
    if (hour.count == 0 || minute.count != 2 || minute.value > 59 || (!has_colon && !follows_date)) return std::nullopt;
    if (!follows_date && Scanner(text).sign(".,") != 0)
        return 60.0 * hour.value + minute.value + scan_fraction(text);  // 12:34.5
    double seconds = 0;
    if (!has_colon || text.sign(":") != 0) {
        seconds = text.digits(2).value;
        seconds += scan_fraction(text);
    }
    text.skip(" \u202F");
    const bool is_pm = text.word("pm"), is_am = !is_pm && text.word("am");
    if (seconds >= 61 || hour.value > (is_pm || is_am ? 12 : (follows_date ? 24 : INT_MAX))) return std::nullopt;
    return 3600.0 * (is_pm || is_am ? hour.value % 12 + (is_pm ? 12 : 0) : hour.value) + 60.0 * minute.value + seconds;
}

/// Parses `-0:05:00`, and pandas' and Python's `1 days 02:00:00` and `-1 day, 23:00:00`.
std::optional<double> scan_duration(Scanner& text) {
    const double sign = text.sign("-") != 0 ? -1 : 1;
    Scanner after_days = text;
    const Scanner::Digits days = after_days.digits(6);
    const bool has_days = days.count > 0 && after_days.word(" day");
    if (has_days) {
        text = after_days;
        text.skip("s, +");
    }
    const auto clock = has_days && text.is_done() ? 0.0 : scan_clock(text, false);
    if (!clock) return std::nullopt;
    return has_days ? sign * 86400 * days.value + *clock : sign * *clock;
}

/// Returns the offset from UTC in seconds.
double scan_zone(Scanner& text) {
    text.skip(" ");
    if (!text.word("z") && !text.word("utc")) text.word("gmt");
    Scanner offset = text;
    const char sign = offset.sign("+-");
    const Scanner::Digits hours = offset.digits(2);
    if (sign == 0 || hours.count == 0 || hours.value > 14) return 0;
    offset.sign(":");
    const int minutes = 60 * hours.value + offset.digits(2).value;
    text = offset;
    return (sign == '-' ? -60.0 : 60.0) * minutes;
}

}  // namespace

std::optional<TimeStamp> parse_time(std::string_view field, DateOrder order) {
    Scanner text(field);
    bool depends_on_order = false;
    const auto date = scan_date(text, order, depends_on_order);
    if (!date) {
        text = Scanner(field);
        const auto duration = scan_duration(text);
        return duration && text.is_done() ? std::optional(TimeStamp{*duration, false, true}) : std::nullopt;
    }
    if (text.is_done()) return TimeStamp{*date, true, false, depends_on_order};
    if (text.sign("Tt ,_") == 0) return std::nullopt;
    text.skip(" ");
    const auto clock = scan_clock(text, true);
    const double zone = scan_zone(text);
    return clock && text.is_done() ? std::optional(TimeStamp{*date - zone + *clock, true, true, depends_on_order})
                                   : std::nullopt;
}

std::optional<TimeStamp> parse_time(std::string_view field) {
    for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
        if (const auto stamp = parse_time(field, order)) return stamp;
    }
    return std::nullopt;
}

}  // namespace orrery
