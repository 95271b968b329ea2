#include "models/settings/units.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>
#include <numbers>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t longest_unit = 48;

std::optional<Unit> named_unit(std::string_view name) {
    using std::numbers::ln10, std::numbers::pi;
    // clang-format off
    static const std::map<std::string_view, Unit> prefixable{
        {"m", {1, {1}}}, {"g", {1e-3, {0, 1}}}, {"s", {1, {0, 0, 1}}}, {"A", {1, {0, 0, 0, 1}}},
        {"K", {1, {0, 0, 0, 0, 1}}}, {"rad", {1, {0, 0, 0, 0, 0, 1}}}, {"Hz", {1, {0, 0, -1}}}, {"N", {1, {1, 1, -2}}},
        {"J", {1, {2, 1, -2}}}, {"eV", {1.602176634e-19, {2, 1, -2}}}, {"W", {1, {2, 1, -3}}}, {"V", {1, {2, 1, -3, -1}}},
        {"Pa", {1, {-1, 1, -2}}}, {"bar", {1e5, {-1, 1, -2}}}};
    static const std::map<std::string_view, Unit> plain{
        {"min", {60, {0, 0, 1}}}, {"h", {3600, {0, 0, 1}}}, {"d", {86400, {0, 0, 1}}}, {"atm", {101325, {-1, 1, -2}}},
        {"deg", {pi / 180, {0, 0, 0, 0, 0, 1}}}, {"°", {pi / 180, {0, 0, 0, 0, 0, 1}}}, {"dB", {ln10 / 10}}, {"1", {}},
        {"%", {0.01}}, {"ft", {0.3048, {1}}}, {"nmi", {1852, {1}}}, {"kn", {1852.0 / 3600, {1, 0, -1}}}};
    static const std::map<std::string_view, double> prefixes{
        {"", 1}, {"a", 1e-18}, {"f", 1e-15}, {"p", 1e-12}, {"n", 1e-9}, {"u", 1e-6}, {"µ", 1e-6}, {"μ", 1e-6}, {"m", 1e-3},
        {"c", 1e-2}, {"h", 1e2}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}};
    // clang-format on
    if (const auto found = plain.find(name); found != plain.end()) return found->second;
    for (const auto& [prefix, factor] : prefixes) {
        const auto found = name.starts_with(prefix) ? prefixable.find(name.substr(prefix.size())) : prefixable.end();
        if (found != prefixable.end()) return Unit{factor * found->second.factor, found->second.dimension};
    }
    return std::nullopt;
}

/// Consumes factors from `rest` up to its end or a closing bracket.
std::optional<Unit> parse_product(std::string_view& rest) {
    Unit product;
    const auto take = [&](char c) {
        rest = trimmed(rest);
        const bool found = rest.starts_with(c);
        if (found) rest.remove_prefix(1);
        return found;
    };
    for (bool first = true; first || (!trimmed(rest).empty() && !trimmed(rest).starts_with(')')); first = false) {
        const bool divides = take('/');
        if (!divides && !first) take('*');
        std::optional<Unit> factor;
        if (take('(')) {
            factor = parse_product(rest);
            if (!take(')')) return std::nullopt;
        } else {
            const std::size_t end = std::min(rest.find_first_of(" */^()"), rest.size());
            factor = named_unit(rest.substr(0, end));
            rest.remove_prefix(end);
        }
        int power = 1;
        if (take('^')) {
            const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), power);
            if (error != std::errc() || power > 99 || power < -99) return std::nullopt;
            rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
        }
        if (!factor) return std::nullopt;
        if (divides) power = -power;
        product.factor *= std::pow(factor->factor, power);
        for (std::size_t k = 0; k < product.dimension.size(); ++k) {
            product.dimension[k] += power * factor->dimension[k];
            if (std::abs(product.dimension[k]) > 9999) return std::nullopt;
        }
    }
    return product;
}

Formula formula_over(std::string_view text, const Scope& known) {
    Formula formula(text);
    std::ignore = formula.lower(known);
    return formula;
}

}  // namespace

std::optional<Unit> parse_unit(std::string_view text) {
    if (text.size() > longest_unit) return std::nullopt;
    const auto unit = parse_product(text);
    return trimmed(text).empty() ? unit : std::nullopt;
}

ScaledFormula parse_scaled_formula(std::string_view text, const Scope& known) {
    // Most quantities are a number and a unit, which need not fail as a formula first.
    const std::size_t space = text.find_first_not_of("0123456789.e+-");
    if (space > 0 && space != std::string_view::npos && space + 1 < text.size() && text[space] == ' ' &&
        std::isdigit(static_cast<unsigned char>(text[space - 1])) != 0 &&
        std::isalpha(static_cast<unsigned char>(text[space + 1])) != 0) {
        const std::string_view rest = trimmed(text.substr(space));
        if (const auto unit = parse_unit(rest))
            return {formula_over(text.substr(0, space), known), {unit->factor, unit, std::string(rest)}};
    }
    try {
        return {formula_over(text, known)};
    } catch (const InputError&) {
        // A unit follows a space, a digit or a bracket. "2*m" is a product with an undefined name.
        for (std::size_t at = text.size() > longest_unit ? text.size() - longest_unit : 1; at < text.size(); ++at) {
            const bool after_space = text[at - 1] == ' ';
            const bool after_value = std::string_view("0123456789.)").find(text[at - 1]) != std::string_view::npos;
            const std::string_view rest = trimmed(text.substr(at));
            const bool may_start_here = after_space || (after_value && text[at] != '/' && text[at] != '1');
            if (!may_start_here || rest == "1") continue;
            const auto unit = parse_unit(rest);
            if (!unit) continue;
            try {
                return {formula_over(text.substr(0, at), known), {unit->factor, unit, std::string(rest)}};
            } catch (const InputError&) {
                continue;
            }
        }
        throw;
    }
}

Quantity parse_quantity(std::string_view text, const Scope& parameters) {
    auto [formula, quantity] = parse_scaled_formula(text, parameters);
    const Complex value = formula.lower(parameters).value;
    if (!value.is_real()) throw InputError("the value is complex", "Give a real number.");
    quantity.value *= value.re->value;
    return quantity;
}

std::string si_unit_like(const Unit& unit) {
    for (const char* name : {"m", "s", "W", "J", "Hz", "Pa", "V", "1/m", "W/m^2", "s^2/m", "1/W/m", "1", "m/s"}) {
        if (parse_unit(name)->dimension == unit.dimension) return name;
    }
    constexpr std::array bases{"m", "kg", "s", "A", "K", "rad"};
    std::vector<std::string> factors;
    for (std::size_t k = 0; k < bases.size(); ++k) {
        const int power = unit.dimension[k];
        if (power != 0) factors.push_back(power == 1 ? bases[k] : fmt::format("{}^{}", bases[k], power));
    }
    return joined(factors, " ");
}

std::string format_quantity(double value, std::string_view unit) {
    constexpr std::array prefixes{"a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
    const double thousands = std::isnormal(value) ? std::floor(std::log10(std::abs(value) * 1.00005) / 3) : 0;
    if (thousands < -6 || thousands > 5) return fmt::format("{:.4g} {}", value, unit);
    return fmt::format("{:.4g} {}{}", value / std::pow(1e3, thousands),
                       prefixes[static_cast<std::size_t>(thousands + 6)], unit);
}

double in_unit(const Quantity& quantity, std::string_view wanted) {
    if (!quantity.unit) return quantity.value;
    if (wanted.empty()) {
        throw InputError(fmt::format("this takes no unit, but has `{}`", quantity.unit_text),
                         "Give a bare number, in the same units as the rest of the project.");
    }
    if (quantity.unit->dimension != parse_unit(wanted).value_or(Unit{}).dimension) {
        throw InputError(fmt::format("`{}` has the wrong dimension", quantity.unit_text),
                         fmt::format("Use a unit that converts to {}.", wanted));
    }
    return quantity.value;
}

}  // namespace orrery
