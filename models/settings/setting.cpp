#include "models/settings/setting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <charconv>
#include "compute/base/text.hpp"
#include "models/settings/inline_data.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

using Type = Key::Type;
using Form = Key::Form;

[[noreturn]] void refuse_kind(const Key& key, const Value& value) {
    throw InputError(fmt::format("{} does not fit here", abridged(to_toml(value))),
                     "This key takes: " + describe_type(key) + ".");
}

std::optional<double> plain_number(const Value& value) {
    if (const auto* integer = value.as<std::int64_t>()) return static_cast<double>(*integer);
    if (const auto* number = value.as<double>()) return *number;
    return std::nullopt;
}

double number_of(const Key& key, const Value& value, const Scope& parameters) {
    const auto* text = value.as<std::string>();
    if (key.or_infinite && text != nullptr && lower_case(trimmed(*text)) == "inf") return HUGE_VAL;
    const auto number = text != nullptr ? in_unit(parse_quantity(*text, parameters), key.unit) : plain_number(value);
    if (!number) refuse_kind(key, value);
    if (std::isnan(*number) || (std::isinf(*number) && !key.or_infinite))
        throw InputError("the value is not finite", "Give a finite number.");
    if (key.positive && *number <= 0)
        throw InputError(fmt::format("{} is not positive", *number), "Give a number above 0.");
    if (*number < key.least)
        throw InputError(fmt::format("{} is too small", *number), fmt::format("The minimum is {}.", key.least));
    if (*number > key.most)
        throw InputError(fmt::format("{} is too large", *number), fmt::format("The maximum is {}.", key.most));
    return *number;
}

std::int64_t integer_of(const Key& key, const Value& value, const Scope& parameters) {
    const double number = number_of(key, value, parameters);
    if (const auto* exact = value.as<std::int64_t>()) return *exact;
    const double whole = std::round(number);
    if (std::abs(number - whole) > 1e-9 || std::abs(whole) > 0x1p53) {
        throw InputError(fmt::format("{} is not a whole number, or is too large to represent exactly", number),
                         "Give a whole number.");
    }
    return static_cast<std::int64_t>(whole);
}

std::string choice_of(const Key& key, const Value& value) {
    const auto* text = value.as<std::string>();
    if (text == nullptr) refuse_kind(key, value);
    const auto found = std::ranges::find(key.choices, lower_case(trimmed(*text)), lower_case);
    if (found != key.choices.end()) return *found;
    throw InputError(fmt::format("`{}` is not one of the choices", abridged(*text)),
                     suggestion(*text, key.choices) + "Use one of: " + joined(key.choices) + ".");
}

LabelledData data_of(const Key& key, const Value& value, const Place& place, const BindContext& context) {
    if (value.as<std::string>() != nullptr && !names_a_file(key, value))
        throw InputError(
            fmt::format("`{}` is one quantity, and this key takes a table or a file", *value.as<std::string>()),
            key.help);
    if (value.as<std::string>() != nullptr || value.as<Value::Table>() != nullptr)
        return context.read_data(value, key, place);
    if (value.as<Value::List>() == nullptr) refuse_kind(key, value);
    return read_inline_data(key, value, context);
}

/// A number and a unit, such as `17 ps/nm/km`.
bool is_quantity(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view rest = text.substr(static_cast<std::size_t>(end - text.data()));
    return error == std::errc() && rest.starts_with(' ') && parse_unit(rest);
}

bool uses_any(const Formula& formula, const AngleParameters& angles) {
    return !angles.empty() &&
           std::ranges::any_of(formula.names(), [&](const std::string& name) { return angles.contains(name); });
}

void note_if_angle(const Value::Entry& entry, Parameters& bound) {
    const auto* text = entry.value.as<std::string>();
    if (text == nullptr) return;
    const auto [formula, scale] = parse_scaled_formula(*text, bound.values);
    const auto same = bound.angles.find(std::string(trimmed(*text)));
    if (scale.unit ? scale.unit->dimension == parse_unit("rad").value_or(Unit()).dimension
                   : same != bound.angles.end() && same->second) {
        bound.angles[entry.name] = true;
    } else if (!scale.unit && uses_any(formula, bound.angles)) {
        bound.angles[entry.name] = false;
    }
}

/// Reads the axes x, y and z from a field's file, if that is an Orrery result.
std::vector<Setting> stored_axes(const Value& source, const Value& file, const Place& place,
                                 const BindContext& context) {
    std::vector<Setting> axes;
    const Value* dataset = source.find("dataset");
    if (dataset != nullptr && to_toml(*dataset).find("results/") == std::string::npos) return axes;
    const std::string extension = lower_case(split(*file.as<std::string>(), '.').back());
    if (extension != "h5" && extension != "hdf5" && extension != "hdf") return axes;
    for (const std::string name : {"x", "y", "z"}) {
        const Value axis{Value::Table{{"file", file}, {"dataset", {"/results/" + name}}, {"unfinished", {true}}}};
        try {
            axes.push_back({.name = name, .content = context.read_data(axis, {.type = Type::data}, place).values});
        } catch (const InputError&) {
            break;
        }
    }
    return axes;
}

void refuse_unknown_members(const Key& key, const Value::Table& table, const Place& place, const BindContext& context) {
    for (const auto& [name, value] : table) {
        if (std::ranges::find(key.members, name, &Key::name) != key.members.end()) continue;
        std::vector<std::string> known;
        for (const Key& member : key.members) known.push_back(member.name);
        throw InputError("unknown key", fmt::format("The nearest known key here is `{}`.", nearest_word(name, known)),
                         place_of(value, abridged(name), place, context.file));
    }
}

/// Those that only some choices require. A model refuses the first of them itself.
void list_missing_members(const Setting& table, const Key& key, std::vector<InputError>& errors) {
    for (const Key& member : key.members) {
        const auto& [sibling, choices] = member.only_when;
        if (member.when_absent != "required" || table[member.name].given || sibling.empty() ||
            !table[sibling].is_text())
            continue;
        if (std::ranges::count(choices, table[sibling].text()) > 0)
            errors.emplace_back("this key is missing", member.help, table[member.name].place);
    }
}

void bind_members(Setting& setting, const Key& key, const Value& value, const BindContext& context) {
    if (!value.is_absent() && value.as<Value::Table>() == nullptr) refuse_kind(key, value);
    if (const auto* table = value.as<Value::Table>()) refuse_unknown_members(key, *table, setting.place, context);
    const Value absent;
    setting.items.reserve(key.members.size());
    for (const Key& member : key.members) {
        const Value* found = value.find(member.name);
        const Value& entry = found != nullptr ? *found : absent;
        const Place place = place_of(entry, member.name, setting.place, context.file);
        setting.items.push_back(member.columns_from && !entry.is_absent() ? Setting{member.name, place, true}
                                                                          : bind(member, entry, place, context));
    }
    if (context.errors != nullptr) list_missing_members(setting, key, *context.errors);
    if (context.errors != nullptr && !context.errors->empty()) return;
    for (std::size_t k = 0; k < key.members.size(); ++k) {
        if (!key.members[k].columns_from || !setting.items[k].given) continue;
        Key member = key.members[k];
        member.columns = member.columns_from(setting, context.parameters);
        for (Key& inner : member.members) inner.columns = inner.type == Type::data ? member.columns : inner.columns;
        setting.items[k] = bind(member, *value.find(member.name), setting.items[k].place, context);
    }
    for (const Key& member : key.members) {
        const auto& [sibling, choices] = member.only_when;
        if (sibling.empty() || !setting[member.name].given || !setting[sibling].has_value()) continue;
        const std::string& chosen = setting[sibling].text();
        if (std::ranges::find(choices, chosen) != choices.end()) continue;
        setting[member.name].refuse(fmt::format("this has no effect where {} = \"{}\"", sibling, chosen),
                                    fmt::format("Remove it, or set {} to {}.", sibling, joined(choices, " or ")));
    }
}

/// Where the key has a unit, one may follow the whole formula.
void bind_formula(Setting& setting, const Key& key, const std::string& text, const Scope& parameters) {
    Scope known = parameters;
    for (const std::string& variable : split(key.variables, ' ')) known.emplace(variable, leaf(Op::input, 0));
    if (key.any_unit) {  // Its names are checked when the model lowers it.
        std::string words = text;
        std::ranges::replace_if(words, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
        for (const std::string& word : split(words, ' ')) {
            if (std::ranges::count(reserved_names(), word) == 0) known.emplace(word, leaf(Op::input, 0));
        }
    }
    const auto quantity =
        key.unit.empty() && !key.any_unit ? std::nullopt : std::optional(parse_scaled_formula(text, known));
    setting.content = quantity ? quantity->formula : Formula(text);
    if (!quantity) return;
    setting.unit_factor = key.any_unit ? quantity->scale.value : in_unit(quantity->scale, key.unit);
    setting.unit = quantity->scale.unit_text;
}

void bind_one(Setting& setting, const Key& key, const Value& value, const BindContext& context) {
    const auto* text = value.as<std::string>();
    const auto number = plain_number(value);
    if (key.type == Type::table || (!key.members.empty() && value.as<Value::Table>() != nullptr)) {
        bind_members(setting, key, value, context);
    } else if (!key.language.empty() && (text != nullptr || names_a_file(key, value))) {
        context.read_source(value, setting);
    } else if (key.or_false && value.as<bool>() != nullptr && !*value.as<bool>()) {
        setting.content = false;
    } else if (key.type == Type::data || names_a_file(key, value) ||
               (!key.columns.forms.empty() && value.as<Value::List>() != nullptr)) {
        const auto [values, info, on_device] = data_of(key, value, setting.place, context);
        setting.on_device = on_device;
        if (on_device) return;
        setting.content = values;
        setting.data_info = info;
        const Value* file = text != nullptr ? &value : value.find("file");
        if (file != nullptr) setting.file = *file->as<std::string>();
        if (file != nullptr && !key.last_frame_of.empty())
            setting.items = stored_axes(value, *file, setting.place, context);
    } else if (key.type == Type::integer) {
        setting.content = integer_of(key, value, context.parameters);
    } else if (key.type == Type::number) {
        setting.content = number_of(key, value, context.parameters);
    } else if (key.type == Type::choice) {
        setting.content = choice_of(key, value);
    } else if (key.type == Type::boolean && value.as<bool>() != nullptr) {
        setting.content = *value.as<bool>();
    } else if ((key.type == Type::text || key.type == Type::index) && text != nullptr) {
        setting.content = *text;
    } else if (key.type == Type::index && value.as<std::int64_t>() != nullptr) {
        setting.content = to_toml(value);
    } else if (key.type == Type::formula && number) {
        setting.content = Formula(*number);
    } else if (key.type == Type::formula && text != nullptr) {
        bind_formula(setting, key, *text, context.parameters);
        setting.uses_angle = uses_any(std::get<Formula>(setting.content), context.angles);
    } else {
        refuse_kind(key, value);
    }
}

/// The declaration of each item or entry of `key`.
Key item_key(const Key& key) {
    Key item = key;
    if (key.item_unit) item.unit = key.item_unit(0);
    item.form = key.form == Form::matrix ? Form::one_or_list : Form::one;
    item.or_data = false;
    return item;
}

void bind_given(Setting& setting, const Key& key, const Value& value, const BindContext& context) {
    const auto add = [&](const Key& inner, const std::string& name, const Value& item) {
        setting.items.push_back(bind(inner, item, place_of(item, name, setting.place, context.file), context));
        setting.items.back().name = name;
    };
    const auto* list = value.as<Value::List>();
    if (key.form == Form::named) {
        if (value.as<Value::Table>() == nullptr) refuse_kind(key, value);
        for (const auto& [name, item] : *value.as<Value::Table>()) add(item_key(key), name, item);
    } else if (key.form != Form::one && list != nullptr) {
        setting.is_list = true;
        setting.items.reserve(list->size());
        Key inner = item_key(key);
        for (std::size_t k = 0; k < list->size(); ++k) {
            if (key.item_unit) inner.unit = key.item_unit(k);
            add(inner, std::to_string(k), (*list)[k]);
        }
    } else if (key.form == Form::list) {  // A single item counts as a list of one.
        setting.is_list = true;
        setting.items.push_back(bind(item_key(key), value, setting.place, context));
    } else {
        bind_one(setting, key, value, context);
    }
}

}  // namespace

const Setting& Setting::operator[](std::string_view member) const {
    const auto found = std::ranges::find(items, member, &Setting::name);
    if (found == items.end()) throw std::logic_error(fmt::format("no key {} is declared in {}", member, name));
    return *found;
}

Typed Setting::lower(const Scope& scope) const {
    try {
        Typed typed = std::get<Formula>(content).lower(scope);
        if (unit_factor != 1) typed.value = typed.value * Real(unit_factor);
        return typed;
    } catch (const InputError& error) {
        throw error.at(place);
    }
}

const DataInfo& Setting::info() const {
    static const DataInfo nothing;
    return data_info ? *data_info : nothing;
}

std::span<const double> Setting::reals() const {
    if (is_complex(data()->element)) refuse("the data are complex", "Give real numbers.");
    return {reinterpret_cast<const double*>(data()->bytes.data()), data()->size()};
}

bool Setting::uses(std::string_view variable) const {
    const auto* formula = std::get_if<Formula>(&content);
    return formula != nullptr && std::ranges::count(formula->names(), variable) > 0;
}

void Setting::refuse(const std::string& cause, const std::string& hint, const Fix& fix) const {
    throw InputError(cause, hint, place, fix);
}

bool names_a_file(const Key& key, const Value& value) {
    if (!key.language.empty()) return value.as<Value::Table>() != nullptr;
    if (key.type != Type::data && !key.or_data) return false;
    const auto* text = value.as<std::string>();
    if (text == nullptr) return value.as<Value::Table>() != nullptr;
    if (is_quantity(*text)) return false;
    // In a formula, only an exponent's `e` can follow a decimal point.
    const std::string extension = lower_case(split(*text, '.').back());
    return key.type == Type::data ||
           (text->find('.') != std::string::npos && is_identifier(extension) && extension[0] != 'e');
}

Place place_of(const Value& value, std::string_view name, const Place& parent, const std::string& file) {
    const std::string key = (parent.key.empty() ? "" : parent.key + ".") + std::string(name);
    if (value.line == Value::from_command_line) return {"command line", 0, key};
    return value.line > 0 ? Place{file, value.line, key} : Place{parent.file, parent.line, key};
}

Setting bind(const Key& key, const Value& value, const Place& place, const BindContext& context) {
    Setting setting{.name = key.name, .place = place, .given = !value.is_absent()};
    try {
        if (setting.given) {
            bind_given(setting, key, value, context);
        } else if (key.required) {
            throw InputError("this key is missing", fmt::format("Add it ({}). {}", describe_type(key), key.help));
        } else if (!key.fallback.is_absent() || (key.type == Type::table && key.form == Form::one)) {
            bind_given(setting, key, key.fallback, context);
        }
    } catch (const InputError& error) {
        if (context.errors == nullptr) throw error.at(place);
        context.errors->push_back(error.at(place));
    }
    return setting;
}

Parameters bind_parameters(const Value& table, const std::string& file, bool units_allowed) {
    if (table.is_absent()) return {};
    const Place outer = place_of(table, "parameters", {file}, file);
    if (table.as<Value::Table>() == nullptr)
        throw InputError("this is not a table", "Write [parameters], then NAME = number.", outer);
    const auto value_of = [&](const Value::Entry& entry, const Scope& known) {
        if (!is_identifier(entry.name) || std::ranges::count(reserved_names(), entry.name) > 0) {
            throw InputError(fmt::format("`{}` cannot name a parameter", abridged(entry.name)),
                             "Use ASCII letters, digits and _, and not pi, i or a function's name.");
        }
        const auto* text = entry.value.as<std::string>();
        if (text == nullptr || !units_allowed) return number_of({}, entry.value, known);
        return number_of({}, Value{parse_quantity(*text, known).value}, known);
    };

    Parameters bound;
    for (auto waiting = *table.as<Value::Table>(); !waiting.empty();) {
        std::vector<InputError> errors;
        const auto resolved = std::erase_if(waiting, [&](const Value::Entry& entry) {
            const Place& place = bound.places[entry.name] = place_of(entry.value, entry.name, outer, file);
            try {
                const double number = value_of(entry, bound.values);
                if (units_allowed) note_if_angle(entry, bound);
                bound.values.emplace(entry.name, Real(number));
                return true;
            } catch (const InputError& error) {
                errors.push_back(error.at(place));
                return false;
            }
        });
        if (resolved > 0) continue;
        // An entry that only depends on a failed one is not at fault, unless they form a cycle.
        const auto own_fault = std::ranges::find_if(errors, [&](const InputError& error) {
            return std::ranges::none_of(
                waiting, [&](const auto& entry) { return error.cause().starts_with("`" + entry.name + "` (column"); });
        });
        if (own_fault != errors.end()) throw InputError(*own_fault);
        throw InputError("parameters are defined in a circle", "Give one of them a number.", errors.front().place());
    }
    return bound;
}

}  // namespace orrery
