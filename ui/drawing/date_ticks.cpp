#include "ui/drawing/date_ticks.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "models/data/dates.hpp"

namespace orrery::ui {
namespace {

constexpr double minute = 60, hour = 60 * minute, day = 24 * hour, month = 30.436875 * day;

/// In seconds.
constexpr std::array clock_steps{1e-4,        2e-4,        5e-4,        0.001,   0.002,    0.005,      0.01,
                                 0.02,        0.05,        0.1,         0.2,     0.5,      1.0,        2.0,
                                 5.0,         10.0,        15.0,        30.0,    minute,   2 * minute, 5 * minute,
                                 10 * minute, 15 * minute, 30 * minute, hour,    2 * hour, 3 * hour,   6 * hour,
                                 12 * hour,   day,         2 * day,     3 * day, 7 * day,  14 * day};

/// In months.
constexpr std::array calendar_steps{1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000, 24000, 60000};

Date known_date(double seconds) {
    return date_at(seconds).value_or(Date{1970, 1, 1});
}

QString name_of_month(const Date& date) {
    return QString("JanFebMarAprMayJunJulAugSepOctNovDec").mid(3 * (static_cast<qsizetype>(date.month) - 1), 3);
}

QString name_of_day(const Date& date) {
    return QString::number(date.day) + " " + name_of_month(date);
}

/// Midnight is labelled with its date.
QString clock_label(const Date& date, double step) {
    if (date.hour + date.minute + date.second + date.microsecond == 0) return name_of_day(date);
    const int decimals = static_cast<int>(std::ceil(-std::log10(step) - 1e-3));
    return QString::asprintf("%02u:%02u:%02u.%06u", date.hour, date.minute, date.second, date.microsecond)
        .left(step >= minute ? 5 : (step >= 1 ? 8 : 9 + decimals));
}

std::vector<Ticks::Tick> clock_ticks(Range range, double step) {
    // Count from a Monday for weeks, and otherwise from a nearby midnight, which keeps small steps precise.
    const double origin = step >= day ? 4 * day : day * std::floor(range.low / day),
                 first = std::ceil((range.low - origin) / step);
    std::vector<Ticks::Tick> ticks;
    for (int k = 0; origin + (first + k) * step <= range.high; ++k) {
        const double at = origin + (first + k) * step;
        ticks.push_back({at, clock_label(known_date(at), step)});
    }
    return ticks;
}

std::vector<Ticks::Tick> calendar_ticks(Range range, int step) {
    namespace chrono = std::chrono;
    std::vector<Ticks::Tick> ticks;
    for (int months = 12 * known_date(range.low).year / step * step;; months += step) {
        const chrono::sys_seconds start = chrono::sys_days(chrono::year(months / 12) / (months % 12 + 1) / 1);
        const auto at = static_cast<double>(start.time_since_epoch().count());
        if (at > range.high) return ticks;
        if (at >= range.low)
            ticks.push_back(
                {at, (step < 12 ? name_of_month(known_date(at)) + " " : QString()) + QString::number(months / 12)});
    }
}

}  // namespace

bool shows_dates(const PlotAxis& plot_axis) {
    return is_dated(plot_axis.units) && plot_axis.scale == Scale::linear && date_at(plot_axis.range.low) &&
           date_at(plot_axis.range.high);
}

Ticks date_ticks(const PlotAxis& plot_axis, int count) {
    const double least = plot_axis.range.span() / std::max(count, 2);
    const auto titled = [&](const QString& rest) {
        return plot_axis.symbol.isEmpty() ? rest : plot_axis.symbol + " (" + rest + ")";
    };
    if (least > clock_steps.back()) {
        const auto* step = std::ranges::lower_bound(calendar_steps.begin(), calendar_steps.end() - 1, least / month,
                                                    std::less<double>());
        return {calendar_ticks(plot_axis.range, *step), plot_axis.symbol};
    }
    const Date first = known_date(plot_axis.range.low), last = known_date(plot_axis.range.high);
    const bool is_one_day = std::floor(plot_axis.range.low / day) == std::floor(plot_axis.range.high / day);
    const double step = *std::ranges::lower_bound(clock_steps, least);
    QString context = QString::number(first.year);
    if (step < day) context = (is_one_day ? "" : "from ") + name_of_day(first) + " " + context + ", UTC";
    if (step >= day && last.year != first.year) context += "–" + QString::number(last.year);
    return {clock_ticks(plot_axis.range, step), titled(context)};
}

}  // namespace orrery::ui
