#include "ui/drawing/scales.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "models/data/dates.hpp"
#include "ui/drawing/date_ticks.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString power_of_ten(int exponent) {
    const QString plain = "-0123456789", raised = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹";
    QString text = "10";
    for (const QChar c : QString::number(exponent)) text += raised[plain.indexOf(c)];
    return text;
}

QString with_minus(QString number) {
    return number.replace('-', "−");
}

/// 1, 2 or 5 times a power of ten.
double step_for(Range range, int count) {
    const double rough = range.span() / std::max(count, 1), decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double multiple : {1, 2, 5}) {
        if (multiple * decade >= 0.999 * rough) return multiple * decade;
    }
    return 10 * decade;
}

std::vector<double> multiples_of(double step, Range range) {
    std::vector<double> values;
    const double first = std::ceil(range.low / step - 1e-9);
    for (int k = 0; k < 200 && (first + k) * step <= range.high + 1e-9 * step; ++k)
        values.push_back((first + k) * step + 0.0);
    return values;
}

QString titled(const QString& symbol, const QString& unit) {
    return unit.isEmpty() ? symbol : symbol + " (" + unit + ")";
}

Ticks even_ticks(const PlotAxis& plot_axis, int count) {
    const bool is_log = plot_axis.scale == Scale::log;
    const Range range =
        is_log ? Range{std::pow(10, plot_axis.range.low), std::pow(10, plot_axis.range.high)} : plot_axis.range;
    auto values = round_values(range, count);
    const bool has_fractions = values.size() > 1 && values[1] - values[0] < 1;
    if (plot_axis.is_whole && plot_axis.scale == Scale::linear && has_fractions && multiples_of(1, range).size() > 1)
        values = multiples_of(1, range);
    if (values.empty()) return {{}, plot_axis.symbol};
    const PrefixedUnit prefixed =
        plot_axis.unit.value_or(PrefixedUnit(std::max(std::abs(values.front()), std::abs(values.back())),
                                             plot_axis.scale == Scale::db ? "dB" : plot_axis.units));
    const double unit = std::pow(10, prefixed.exponent),
                 step = values.size() > 1 ? values[1] - values[0] : range.span();
    const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(step / unit) - 1e-3)), 0, 15);
    const QString factor =
        prefixed.exponent == 0 || prefixed.is_in_unit ? "" : "×" + power_of_ten(prefixed.exponent) + " ";
    Ticks ticks{.title = titled(plot_axis.symbol, (factor + prefixed.unit).trimmed())};
    for (const double value : values)
        ticks.ticks.push_back({is_log ? std::log10(value) : value,
                               with_minus(QString::number(value / unit, 'f', value == 0 ? 0 : decimals))});
    return ticks;
}

Ticks decade_ticks(const PlotAxis& plot_axis, int count) {
    Ticks ticks{.title = titled(plot_axis.symbol, PrefixedUnit(0, plot_axis.units).unit)};
    const double step = std::ceil(plot_axis.range.span() / std::max(count, 2));
    for (const double decade : multiples_of(step, plot_axis.range))
        ticks.ticks.push_back({decade, power_of_ten(static_cast<int>(decade))});
    for (const double decade : multiples_of(1, {plot_axis.range.low - 1, plot_axis.range.high})) {
        for (int multiple = step > 1 ? 1 : 2; multiple < (step > 1 ? 2 : 10); ++multiple) {
            const double at = decade + std::log10(multiple);
            if (at >= plot_axis.range.low && at <= plot_axis.range.high && step < 6) ticks.ticks.push_back({at, {}});
        }
    }
    return ticks;
}

Ticks phase_ticks(const PlotAxis& plot_axis, int count) {
    Ticks ticks{.title = plot_axis.symbol};
    const std::array<QString, 5> labels{"−π", "−π/2", "0", "π/2", "π"};
    for (std::size_t k = 0; k < labels.size(); k += count < 5 ? 2 : 1) {
        const double at = (static_cast<double>(k) - 2) * std::numbers::pi / 2;
        if (at >= plot_axis.range.low - 1e-9 && at <= plot_axis.range.high + 1e-9)
            ticks.ticks.push_back({at, labels[k]});
    }
    return ticks;
}

}  // namespace

PrefixedUnit::PrefixedUnit(double size, const std::string& units) : unit(units == "1" ? "" : qt(units)) {
    if (!std::isnormal(size)) return;
    const int power = units == "s^2" ? 2 : (units == "s^3" ? 3 : 1);
    const double base = std::pow(size, 1.0 / power);
    is_in_unit = (power > 1 ||
                  std::ranges::count(std::array{"m", "s", "Hz", "W", "J", "V", "A", "Pa", "N", "V/m"}, units) > 0) &&
                 base >= 1e-18 && base < 1e18;
    if (units == "Pa" && size >= 1e4 && size < 1e9) {
        exponent = 5;
        unit = "bar";
    } else if (is_in_unit) {
        // Prefers 1550 nm to 1.55 µm.
        const int thousands =
            base >= 1 && base < 2
                ? 0
                : std::max(static_cast<int>(std::floor(std::log10(base / (power > 1 ? 0.3 : 2)) / 3)), -6);
        exponent = 3 * power * thousands;
        unit.replace("^2", "²").replace("^3", "³");
        if (exponent != 0) unit.prepend(QString("afpnµm kMGTPE")[thousands + 6]);
    } else if (const int decade = static_cast<int>(std::floor(std::log10(size) + 1e-9)); decade < -3 || decade > 4) {
        exponent = decade;
    }
}

Range Range::padded(double margin, double least) const {
    if (is_empty() || !std::isfinite(span())) return {0, 1};
    const double size = std::max(std::abs(low), std::abs(high));
    const double room =
        span() > least * size && std::isnormal(span()) ? margin * span() : (size > 1e-300 ? 0.1 * size : 1);
    return {low - room, high + room};
}

Range range_of(std::span<const double> values, Scale scale) {
    Range range;
    for (const double value : values) {
        if (scale == Scale::linear || value > 0) range.include(value);
    }
    return range.is_empty() ? range : Range{scaled(scale, range.low), scaled(scale, range.high)};
}

Range given_range(const std::vector<double>& ends, Scale scale, Range otherwise) {
    const Range given = range_of(ends, scale);
    return given.span() > 0 ? given : otherwise;
}

std::vector<double> round_values(Range range, int count) {
    const auto values = multiples_of(step_for(range, count), range);
    return std::ssize(values) >= std::clamp(count, 2, 3) || count > 20 ? values : round_values(range, count + 1);
}

Ticks ticks_of(const PlotAxis& plot_axis, int count) {
    if (shows_dates(plot_axis)) return date_ticks(plot_axis, count);
    if (plot_axis.is_phase && plot_axis.range.span() > 4) return phase_ticks(plot_axis, count);
    const bool spans_decades = std::floor(plot_axis.range.high) > std::ceil(plot_axis.range.low);
    return plot_axis.scale == Scale::log && spans_decades ? decade_ticks(plot_axis, count)
                                                          : even_ticks(plot_axis, count);
}

QString quantity_text(double value, const std::string& units, int digits) {
    if (is_dated(units)) return qt(format_date(value));
    const PrefixedUnit prefixed(std::abs(value), units);
    QString text = with_minus(QString::number(value / std::pow(10, prefixed.exponent) + 0.0, 'g', digits));
    if (prefixed.exponent != 0 && !prefixed.is_in_unit) text += "×" + power_of_ten(prefixed.exponent);
    return prefixed.unit.isEmpty() ? text : text + " " + prefixed.unit;
}

}  // namespace orrery::ui
