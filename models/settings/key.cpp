#include "models/settings/key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <utility>
#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::string describe_range(const Key& key) {
    if (key.positive) return " > 0";
    if (std::isfinite(key.least) && key.most < 1e6) return fmt::format(" from {} to {}", key.least, key.most);
    return std::isfinite(key.least) ? fmt::format(" ≥ {}", key.least) : "";
}

}  // namespace

const Key& Key::member(std::string_view member_name) const {
    const auto found = std::ranges::find(members, member_name, &Key::name);
    if (found == members.end()) throw std::logic_error(fmt::format("no key {} is declared in {}", member_name, name));
    return *found;
}

std::string describe_type(const Key& key) {
    constexpr std::array nouns{"boolean", "integer", "number", "text",           "choice",
                               "formula", "data",    "table",  "integer or word"};
    const std::string noun = nouns[static_cast<std::size_t>(key.type)];
    const std::string plural = key.type == Key::Type::data ? noun : replace_all(noun, " or", "s or") + "s";
    const std::array forms{noun, "list of " + plural, noun + " or list", noun + ", list or matrix", "NAME = " + noun};
    std::string text = forms[static_cast<std::size_t>(key.form)];
    if (!key.choices.empty()) text = (key.form == Key::Form::one ? "" : "list of: ") + joined(key.choices);
    if (key.type == Key::Type::choice && !key.members.empty()) text += ", or a table";
    text += describe_range(key);
    if (!key.unit.empty()) text += ", in " + key.unit;
    if (!key.variables.empty()) text += " (" + key.variables + ")";
    if (!key.language.empty()) return key.language + " text, or { file = … }";
    if (key.or_false) return text + ", or false";
    return key.or_data ? text + ", or data" : text;
}

std::string describe_default(const Key& key) {
    if (key.required) return "required";
    if (!key.fallback.is_absent()) return to_toml(key.fallback);
    return key.when_absent.empty() ? "none" : key.when_absent;
}

decltype(Key::default_here) default_by(std::string sibling, std::map<std::string, std::string> texts,
                                       std::string otherwise) {
    return [sibling = std::move(sibling), texts = std::move(texts), otherwise = std::move(otherwise)](
               const Value& table, const Value& /*setup*/) {
        const Value* choice = table.find(sibling);
        const auto found = texts.find(
            choice != nullptr && choice->as<std::string>() != nullptr ? lower_case(*choice->as<std::string>()) : "");
        return found != texts.end() ? found->second : otherwise;
    };
}

decltype(Key::default_here) default_from(std::vector<std::string> path, const Key& key) {
    return [path = std::move(path), otherwise = describe_default(key)](const Value& /*table*/, const Value& setup) {
        const Value* value = setup.find(path);
        return replace_all(value != nullptr ? to_toml(*value) : otherwise, "\"", "");
    };
}

}  // namespace orrery
