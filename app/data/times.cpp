#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cmath>

#include "app/data/fields.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Takes the parts of a field from its front.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    [[nodiscard]] bool is_done() const { return rest_.empty(); }

    /// One of these signs, or 0.
    char sign(std::string_view signs) {
        if (rest_.empty() || signs.find(rest_[0]) == std::string_view::npos) return 0;
        const char found = rest_[0];
        rest_.remove_prefix(1);
        return found;
    }

    void skip(std::string_view signs) { rest_.remove_prefix(std::min(rest_.find_first_not_of(signs), rest_.size())); }

    /// In any letter case.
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

    /// In English, whole or by three letters: from 1, or 0.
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
    if (year.count == 2) year = {year.value + (year.value < 69 ? 2000 : 1900), 4};  // As POSIX has it.
    if (year.count != 4 || month > 12 || day > 31) return std::nullopt;
    const year_month_day date = std::chrono::year(year.value) / month / day;
    return date.ok() ? std::optional(86400.0 * static_cast<double>(sys_days(date).time_since_epoch().count()))
                     : std::nullopt;
}

std::optional<double> scan_date(Scanner& text, bool day_first) {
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
    const Scanner::Digits year = text.digits(4);
    if (mark == '-' && named == 0 && year.count != 4) return std::nullopt;  // It could as well start with the year.
    // No country writes the month first with points.
    return day_first || named != 0 || mark == '.' ? midnight_of(year, second, first.value)
                                                  : midnight_of(year, first.value, second);
}

std::optional<double> scan_clock(Scanner& text, bool follows_date) {
    const Scanner::Digits hour = text.digits(2);
    const bool has_colon = text.sign(":") != 0;
    const Scanner::Digits minute = text.digits(2);
    if (hour.count == 0 || minute.count != 2 || minute.value > 59 || (!has_colon && !follows_date)) return std::nullopt;
    double seconds = !has_colon || text.sign(":") != 0 ? text.digits(2).value : -1;
    if (seconds >= 0 && text.sign(".,") != 0) {
        const Scanner::Digits fraction = text.digits(9);
        seconds += fraction.value / std::pow(10, fraction.count);
        text.skip("0123456789");
    }
    text.skip(" \u202F");
    const bool is_pm = text.word("pm"), is_am = !is_pm && text.word("am");
    if (seconds >= 61 || hour.value > (is_pm || is_am ? 12 : 24)) return std::nullopt;
    return 3600.0 * (is_pm || is_am ? hour.value % 12 + (is_pm ? 12 : 0) : hour.value) + 60.0 * minute.value +
           std::max(seconds, 0.0);
}

/// Seconds ahead of UTC.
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

std::optional<double> parse_time(std::string_view field, bool day_first) {
    Scanner text(field);
    const auto date = scan_date(text, day_first);
    if (date && text.is_done()) return date;
    if (!date) text = Scanner(field);
    if (date && text.sign("Tt ,_") == 0) return std::nullopt;
    text.skip(" ");
    const auto clock = scan_clock(text, date.has_value());
    const double zone = date ? scan_zone(text) : 0;
    return clock && text.is_done() ? std::optional(date.value_or(0) - zone + *clock) : std::nullopt;
}

}  // namespace orrery
