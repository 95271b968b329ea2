#include "app/study/varied_key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

[[noreturn]] void refuse_unknown(const std::string& path, const std::string& name,
                                 const std::vector<std::string>& known) {
    throw InputError(fmt::format("the project has no key `{}`", abridged(path)),
                     known.empty() ? "Define it in the project first."
                                   : suggestion(name, known) + "The keys at that level are: " + joined(known) + ".");
}

std::vector<std::string> names_in(const Value* table) {
    std::vector<std::string> names;
    if (table == nullptr || table->as<Value::Table>() == nullptr) return names;
    for (const auto& entry : *table->as<Value::Table>()) names.push_back(entry.name);
    return names;
}

/// The declaration of the entry `name` within `value`, which `key` declares.
Key entry_of(Key key, const Value* value, const std::string& name, const std::string& path) {
    const bool exists = value != nullptr && value->find(name) != nullptr;
    if (key.form == Key::Form::named) {
        if (!exists) refuse_unknown(path, name, names_in(value));
        key.form = Key::Form::one;
        return key;
    }
    if (value != nullptr && value->as<Value::List>() != nullptr) {
        if (!exists)
            throw InputError(fmt::format("the project has no key `{}`", abridged(path)),
                             fmt::format("`{}` is a list of {}, whose items count from 0.", key.name,
                                         value->as<Value::List>()->size()));
        if (key.item_unit) key.unit = key.item_unit(std::stoul(name));
        key.form = Key::Form::one;
        if (key.type != Key::Type::data) return key;
        return {.name = key.name, .type = Key::Type::formula, .any_unit = true};
    }
    if (key.members.empty() && value != nullptr && names_a_file(key, *value)) key = data_table_key();
    const auto member = std::ranges::find(key.members, name, &Key::name);
    if (member != key.members.end()) return *member;
    std::vector<std::string> known;
    for (const Key& other : key.members) known.push_back(other.name);
    refuse_unknown(path, name, known);
}

}  // namespace

Key key_at(const Value& tree, const std::string& path) {
    const KeyPath parts = split(path, '.');
    const Model* model = model_named_in(tree);
    if (parts.size() < 2 || model == nullptr ||
        (parts[0] != "parameters" && parts[0] != "setup" && parts[0] != "compute"))
        throw InputError(fmt::format("a study cannot vary `{}`", abridged(path)),
                         "Give a full path in parameters, setup or compute, such as parameters.g.");
    Key key = parts[0] == "setup" ? model->setup : project_keys().member(parts[0]);
    key.any_unit = parts[0] == "parameters";
    const Value* value = tree.find(parts[0]);
    for (const std::string& part : std::span(parts).subspan(1)) {
        key = entry_of(key, value, part, path);
        value = value == nullptr ? nullptr : value->find(part);
    }
    return key;
}

bool takes_a_number(const Key& key) {
    using enum Key::Type;
    return key.form != Key::Form::named && (key.type == number || key.type == integer || key.type == formula);
}

Value written_for(const Project& project, const Setting& setting) {
    const Value* found = project.tree.find(split(setting.place.key, '.'));
    return found == nullptr ? Value() : *found;
}

double number_in(const Value& value, std::optional<std::string>& unit, const Scope& parameters, const Place& place) {
    const auto* text = value.as<std::string>();
    if (text == nullptr) return bind({}, value, place, {.file = place.file}).number();
    try {
        const Quantity quantity = parse_quantity(*text, parameters);
        if (!unit && quantity.unit) unit = si_unit_like(*quantity.unit);
        const double number = in_unit(quantity, unit.value_or(""));
        if (!std::isfinite(number)) throw InputError("the value is not finite", "Give a finite number.");
        return number;
    } catch (const InputError& error) {
        throw error.at(place);
    }
}

VariedKey::VariedKey(const Project& project, const Setting& key, std::vector<std::string>& earlier)
    : path(trimmed(key.text())), place(key.place), parameters(project.parameters) {
    try {
        declared = key_at(project.tree, path);
    } catch (const InputError& error) {
        throw error.at(place);
    }
    if (std::ranges::count(earlier, path) > 0)
        key.refuse(fmt::format("the study varies `{}` twice", path), "Remove one of the two.");
    earlier.push_back(path);

    const Value* own = project.tree.find(split(path, '.'));
    if (!declared.any_unit || !project.model->physical_units) {
        unit = declared.unit;
    } else if (path.starts_with("parameters.")) {
        number(*own, place);
    }
}

double VariedKey::number(const Value& value, const Place& where) {
    return number_in(value, unit, parameters, where);
}

}  // namespace orrery
