#include "app/study/study_edits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <cmath>
#include <utility>
#include "app/study/study_keys.hpp"
#include "app/study/varied_key.hpp"
#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

std::optional<Key> declaration(const Value& tree, const KeyPath& key) {
    try {
        return key_at(tree, joined(key, "."));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Empty if the value is not a constant number.
std::optional<Quantity> quantity_in(const Value& tree, const Value& value) {
    try {
        const Value* parameters = tree.find("parameters");
        const Scope known = bind_parameters(parameters != nullptr ? *parameters : Value(), "", true).values;
        return parse_quantity(value.as<std::string>() != nullptr ? *value.as<std::string>() : to_toml(value), known);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Formats the value as TOML, in the unit of `like`.
std::string written_like(double value, const std::optional<Quantity>& like, int digits) {
    if (!like || !like->unit) return fmt::format("{:.{}g}", value, digits);
    return toml_string(fmt::format("{:.{}g} {}", value / like->unit->factor, digits, like->unit_text));
}

Value present_value(const Value& tree, const KeyPath& key) {
    const Value* given = tree.find(key);
    return given != nullptr ? *given : key_at(tree, joined(key, ".")).fallback;
}

/// The path of the table that names this key in the study's list, if there is one.
std::optional<KeyPath> item_for(const Value& tree, const std::string& list, const std::string& key) {
    std::vector<KeyPath> items{{"study", list}};
    while (tree.find(KeyPath{"study", list, std::to_string(items.size() - 1)}) != nullptr)
        items.push_back({"study", list, std::to_string(items.size() - 1)});
    const auto found = std::ranges::find_if(items, [&](const KeyPath& item) {
        const Value* named = tree.find(below(item, "key"));
        return named != nullptr && named->as<std::string>() != nullptr && trimmed(*named->as<std::string>()) == key;
    });
    return found == items.end() ? std::nullopt : std::optional(*found);
}

std::string with_item(std::string text, const std::string& kind, const std::string& list, const std::string& key,
                      const std::string& rest) {
    const Value tree = parse_toml(text, "");
    const bool is_other_kind = tree.find(KeyPath{"study", list == "vary" ? "axis" : "vary"}) != nullptr ||
                               (study_kind_in(tree) != kind && study_kind_in(tree) != "none");
    if (is_other_kind) text = without_value(text, {"study"});
    text = with_value(text, {"study", "kind"}, toml_string(kind));
    if (item_for(parse_toml(text, ""), list, key)) return text;
    return with_table_appended(text, {"study", list}, fmt::format("{{ key = {}{} }}", toml_string(key), rest));
}

/// A first interval to try, as TOML.
std::pair<std::string, std::string> ends_around(const Key& declared, const Quantity& number) {
    const double size = std::abs(number.value), unit = number.unit ? number.unit->factor : 1;
    const auto end = [&](double value) {
        return written_like(std::clamp(value, declared.least, declared.most), number, 6);
    };
    return {end(number.value - size / 2), end(size != 0 ? number.value + size / 2 : unit)};
}

std::string values_to_try(const Key& declared, const Value& value, const std::optional<Quantity>& number) {
    if (declared.type == Key::Type::boolean) return "values = [false, true]";
    std::vector<std::string> listed;
    if (declared.form == Key::Form::one)
        std::ranges::transform(declared.choices, std::back_inserter(listed), toml_string);
    if (!number || !takes_a_number(declared))
        return fmt::format("values = [{}]", listed.empty() ? to_toml(value) : joined(listed));
    if (declared.type == Key::Type::integer) {
        const double least = std::max(number->value, 1.0);
        return fmt::format("values = [{:.0f}, {:.0f}]", number->value, std::min(2 * least, declared.most));
    }
    const auto [low, high] = ends_around(declared, *number);
    return fmt::format("from = {}, to = {}, count = 11", low, high);
}

}  // namespace

bool can_sweep(const Value& tree, const KeyPath& key) {
    return declaration(tree, key).has_value();
}

bool can_fit(const Value& tree, const KeyPath& key) {
    const auto declared = declaration(tree, key);
    return declared && takes_a_number(*declared) && declared->type != Key::Type::integer && key[0] != "compute" &&
           quantity_in(tree, present_value(tree, key));
}

std::string with_key_swept(const std::string& text, const KeyPath& key) {
    const Value tree = parse_toml(text, ""), value = present_value(tree, key);
    const std::string path = joined(key, ".");
    return with_item(text, "sweep", "axis", path,
                     ", " + values_to_try(key_at(tree, path), value, quantity_in(tree, value)));
}

std::string with_key_fitted(const std::string& text, const KeyPath& key) {
    return with_item(text, "fit", "vary", joined(key, "."), "");
}

std::string with_key_optimised(const std::string& text, const KeyPath& key) {
    const Value tree = parse_toml(text, "");
    const std::string path = joined(key, ".");
    const auto [low, high] =
        ends_around(key_at(tree, path), quantity_in(tree, present_value(tree, key)).value_or(Quantity{0}));
    return with_item(text, "optimise", "vary", path, fmt::format(", min = {}, max = {}", low, high));
}

std::string with_fit_applied(std::string text, const Value::Table& values) {
    constexpr int digits = 10;
    for (const auto& [key, value] : values) {
        const Value tree = parse_toml(text, "");
        const KeyPath path = split(key, '.');
        const std::string found =
            written_like(*value.as<double>(), quantity_in(tree, present_value(tree, path)), digits);
        text = with_value(text, path, found);
        if (const auto item = item_for(tree, "vary", key); item && tree.find(below(*item, "start")) != nullptr)
            text = with_value(text, below(*item, "start"), found);
    }
    return text;
}

}  // namespace orrery
