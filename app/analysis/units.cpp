#include "app/analysis/units.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery::analysis {
namespace {

using Powers = std::map<std::string, double>;

/// Returns false unless the units are symbols with powers.
bool add_powers(Powers& powers, const std::string& units, double power) {
    constexpr std::string_view root = "√";
    if (units.empty() || units.find_first_of("()-") != std::string::npos) return false;
    const std::vector<std::string> parts = split(units, '/');
    for (std::size_t k = 0; k < parts.size(); ++k) {
        for (std::string symbol : split(parts[k], ' ')) {
            double own = 1;
            if (const std::size_t hat = symbol.find('^'); hat != std::string::npos) {
                std::from_chars(&symbol[hat + 1], symbol.data() + symbol.size(), own);
                symbol.resize(hat);
            }
            const bool is_root = symbol.starts_with(root);
            if (is_root) symbol.erase(0, root.size());
            own *= (k > 0 ? -power : power) * (is_root ? 0.5 : 1);
            if (symbol != "1") powers[symbol] += own;
        }
    }
    return true;
}

}  // namespace

std::string product_of_units(const std::string& a, const std::string& b, double power) {
    if (b == "1") return a;
    Powers powers;
    if (!add_powers(powers, a, 1) || !add_powers(powers, b, power)) return "";
    if (powers["Hz"] * powers["s"] > 0) powers["s"] -= std::exchange(powers["Hz"], 0);
    std::vector<std::string> above;
    std::string below;
    for (const auto& [symbol, own] : powers) {
        const double size = std::abs(own);
        std::string text = size == 0.5 ? "√" + symbol : symbol;
        if (size != 0.5 && size != 1) text += fmt::format("^{:g}", size);
        if (own > 0) above.push_back(text);
        if (own < 0) below += "/" + text;
    }
    return (above.empty() ? "1" : joined(above, " ")) + below;
}

std::string units_of(const Formula::Syntax& formula, const std::map<std::string, std::string>& of_names) {
    using Kind = Formula::Syntax::Kind;
    const std::string& name = formula.name;
    if (formula.kind == Kind::number || name == "pi" || name == "i") return "1";
    if (formula.kind == Kind::name) return of_names.contains(name) ? of_names.at(name) : "";

    const auto& arguments = formula.arguments;
    const auto own = [&](std::size_t k) { return units_of(arguments[k], of_names); };
    if (name == "*" || name == "/") return product_of_units(own(0), own(1), name == "*" ? 1 : -1);
    if (name == "sqrt" || name == "abs2") return product_of_units("1", own(0), name == "sqrt" ? 0.5 : 2);
    if (name == "^" && arguments[1].kind == Kind::number) return product_of_units("1", own(0), arguments[1].number);
    if (name == "^") return own(0) == "1" ? "1" : "";
    if (name == "arg" || name == "atan2") return "rad";
    static const std::set<std::string_view> keep_units{"+",    "-",   "-x",  "abs",   "real", "imag",
                                                       "conj", "min", "max", "hypot", "mod",  "if"};
    if (!keep_units.contains(name)) return "1";

    // A plain number, or a name of unknown unit, takes the unit of what it is added to.
    std::set<std::string> found;
    for (std::size_t k = name == "if" ? 1 : 0; k < arguments.size(); ++k) found.insert(own(k));
    if (found.size() > 1) found.erase("");
    if (found.size() > 1) found.erase("1");
    return found.size() == 1 ? *found.begin() : "";
}

std::map<std::string, std::string> units_of_parameters(const Value& project, const Scope& values) {
    std::map<std::string, std::string> units;
    const Value* table = project.find("parameters");
    if (table == nullptr || table->as<Value::Table>() == nullptr) return units;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
        for (const auto& [name, value] : *table->as<Value::Table>()) {
            if (units.contains(name) || !values.contains(name) || value.as<std::string>() == nullptr) continue;
            const auto [formula, scale] = parse_scaled_formula(*value.as<std::string>(), values);
            const std::string own = scale.unit ? si_unit_like(*scale.unit)
                                               : (formula.names().empty() ? "" : units_of(formula.syntax(), units));
            if (own.empty()) continue;
            units[name] = own;
            has_grown = true;
        }
    }
    return units;
}

}  // namespace orrery::analysis
