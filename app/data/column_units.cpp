#include "app/data/column_units.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/data/text/fields.hpp"
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::string_view without_brackets(std::string_view text) {
    text = trimmed(text);
    const bool has_brackets =
        (text.starts_with('(') && text.find(')') == text.size() - 1) || (text.starts_with('[') && text.ends_with(']'));
    return has_brackets ? trimmed(text.substr(1, text.size() - 2)) : text;
}

/// The symbol for a unit's full name, given in lower case. Returns an unknown name unchanged.
std::string symbol_for(std::string name) {
    // clang-format off
    static const std::map<std::string, std::string> symbols{
        {"metre", "m"}, {"meter", "m"}, {"micron", "um"}, {"foot", "ft"}, {"feet", "ft"}, {"nautical mile", "nmi"}, {"knot", "kn"}, {"kt", "kn"},
        {"second", "s"}, {"sec", "s"}, {"msec", "ms"}, {"minute", "min"}, {"min", "min"}, {"hour", "h"}, {"hr", "h"}, {"day", "d"},
        {"degree", "deg"}, {"deg", "deg"}, {"º", "deg"}, {"°n", "deg"}, {"°e", "deg"}, {"degrees_north", "deg"}, {"degrees_east", "deg"},
        {"radian", "rad"}, {"percent", "%"}, {"hertz", "Hz"}, {"volt", "V"}, {"ampere", "A"}, {"watt", "W"}, {"joule", "J"},
        {"kelvin", "K"}, {"pascal", "Pa"}, {"gram", "g"}};
    static const std::map<std::string, std::string> prefixes{
        {"", ""}, {"kilo", "k"}, {"centi", "c"}, {"milli", "m"}, {"micro", "u"}, {"nano", "n"}, {"pico", "p"}, {"femto", "f"}};
    // clang-format on
    for (const auto& [prefix, sign] : prefixes) {
        if (!name.starts_with(prefix)) continue;
        const std::string rest = name.substr(prefix.size());
        for (const std::string& word : {rest, rest.ends_with('s') ? rest.substr(0, rest.size() - 1) : rest}) {
            if (const auto found = symbols.find(word); found != symbols.end()) return sign + found->second;
        }
    }
    return name;
}

bool is_bare(std::string_view unit) {
    return unit.empty() || unit == "1" || unit == "-";
}

/// Empty if the units are incompatible. Decibels convert only as a rate, such as a loss per length: a ratio in dB is
/// not a multiple of the linear ratio.
std::optional<double> factor_between(std::string_view text, const std::string& wanted) {
    const auto unit = parse_column_unit(text), target = parse_unit(wanted);
    if (!unit || !target || unit->dimension != target->dimension || (wanted == "1" && lower_case(text) == "db"))
        return std::nullopt;
    return unit->factor / target->factor;
}

std::optional<Conversion> convert_since(std::string_view text) {
    const std::size_t at = text.find(" since ");
    if (at == std::string_view::npos) return std::nullopt;
    const auto factor = factor_between(text.substr(0, at), "s");
    const auto start = parse_time(trimmed(text.substr(at + 7)), DateOrder::year_first);
    return factor && start ? std::optional(Conversion{*factor, "s", start->seconds}) : std::nullopt;
}

}  // namespace

std::optional<Unit> parse_column_unit(std::string_view text) {
    text = without_brackets(text);
    if (text.empty() || text.size() > 48) return std::nullopt;
    if (const auto unit =
            parse_unit(replace_all(replace_all(replace_all(std::string(text), "²", "^2"), "³", "^3"), "·", " ")))
        return unit;
    std::vector<std::string> parts = split(replace_all(lower_case(text), " per ", "/"), '/');
    for (std::string& part : parts) part = symbol_for(std::string(trimmed(part)));
    return parse_unit(joined(parts, "/"));
}

Conversion convert_found_unit(const std::string& found, const WantedColumn& wanted, const std::string& title,
                              bool is_position) {
    const std::string text(without_brackets(found));
    if (is_bare(text)) return {};
    if (const auto dates = convert_since(text); dates && wanted.type == WantedColumn::Type::time) return *dates;
    if (wanted.unit.empty()) return {1, text};
    const std::string advice = fmt::format(
        R"(Give `units`, one for each column that is read: here one that converts to {}, or "1" for bare numbers.)",
        wanted.unit == "1" ? "a pure number" : wanted.unit);
    if (lower_case(text) == "nm" && (is_position || wanted.name == "range"))
        throw InputError(fmt::format("{} is in `{}`, which may be nautical miles or nanometres", title, text),
                         R"(Give `units`, one for each column that is read: here "nmi" or "nm".)");
    const auto factor = factor_between(text, wanted.unit);
    if (!factor)
        throw InputError(fmt::format("{} has the unit `{}`, which {}", title, abridged(text),
                                     parse_column_unit(text) ? "has the wrong dimension" : "is not known"),
                         advice);
    return {*factor, text};
}

Conversion convert_given_unit(const std::string& given, const WantedColumn& wanted) {
    if (is_bare(trimmed(given))) return {};
    if (const auto dates = convert_since(given); dates && wanted.type == WantedColumn::Type::time) return *dates;
    const auto unit = parse_column_unit(given);
    if (!unit)
        throw InputError("`" + abridged(given) + "` in `units` is not a unit",
                         "Write it like nm, ps^2/km, or 1 for none.");
    if (wanted.unit.empty()) return {unit->factor, si_unit_like(*unit)};
    const auto factor = factor_between(trimmed(given), wanted.unit);
    if (!factor)
        throw InputError("`" + abridged(given) + "` in `units` has the wrong dimension",
                         "Use a unit that converts to " + (wanted.unit == "1" ? "a pure number" : wanted.unit) + ".");
    return {*factor, std::string(trimmed(given))};
}

void scale_columns(Array& array, const std::vector<double>& factors) {
    if (std::ranges::all_of(factors, [](double factor) { return factor == 1; })) return;
    const std::span values(reinterpret_cast<double*>(array.bytes.data()), array.bytes.size() / sizeof(double));
    const std::size_t parts = is_complex(array.element) ? 2 : 1;
    for (std::size_t first = 0; first < values.size(); first += parts * factors.size()) {
        for (std::size_t k = 0; k < parts * factors.size(); ++k) values[first + k] *= factors[k / parts];
    }
}

}  // namespace orrery
