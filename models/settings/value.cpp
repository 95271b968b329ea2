#include "models/settings/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "compute/base/text.hpp"

namespace orrery {

const Value* Value::find(std::string_view name) const {
    if (const auto* table = as<Table>()) {
        const auto entry = std::ranges::find(*table, name, &Entry::name);
        return entry == table->end() ? nullptr : &entry->value;
    }
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
    const auto* list = as<List>();
    const bool found =
        list != nullptr && error == std::errc() && end == name.data() + name.size() && index < list->size();
    return found ? &(*list)[index] : nullptr;
}

const Value* Value::find(const std::vector<std::string>& path) const {
    const Value* value = this;
    for (auto part = path.begin(); value != nullptr && part != path.end(); ++part) value = value->find(*part);
    return value;
}

std::string toml_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') {
            quoted += {'\\', c};
        } else if (c == '\n') {
            quoted += "\\n";
        } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
            quoted += fmt::format("\\u{:04X}", static_cast<int>(c));
        } else {
            quoted += c;
        }
    }
    return quoted + '"';
}

std::string toml_key(std::string_view name) {
    constexpr std::string_view bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    return !name.empty() && name.find_first_not_of(bare) == std::string_view::npos ? std::string(name)
                                                                                   : toml_string(name);
}

std::string to_toml(const Value& value) {
    if (const auto* flag = value.as<bool>()) return *flag ? "true" : "false";
    if (const auto* integer = value.as<std::int64_t>()) return std::to_string(*integer);
    if (const auto* text = value.as<std::string>()) return toml_string(*text);
    if (const auto* number = value.as<double>()) return fmt::format("{}", *number);
    std::vector<std::string> parts;
    if (const auto* list = value.as<Value::List>()) {
        for (const Value& item : *list) parts.push_back(to_toml(item));
        return "[" + joined(parts) + "]";
    }
    if (const auto* table = value.as<Value::Table>()) {
        for (const auto& [name, item] : *table) parts.push_back(toml_key(name) + " = " + to_toml(item));
        return parts.empty() ? "{}" : "{ " + joined(parts) + " }";
    }
    return "";
}

}  // namespace orrery
