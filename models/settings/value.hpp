#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace orrery {

/// A parsed TOML value, before it is checked against any key.
struct Value {
    struct Entry;
    using List = std::vector<Value>;
    using Table = std::vector<Entry>;  ///< In the order of the text.

    /// The `line` of a value that a command-line flag has set.
    static constexpr int from_command_line = -1;

    std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> content;
    int line = 0;

    template <class T>
    [[nodiscard]] const T* as() const {
        return std::get_if<T>(&content);
    }

    [[nodiscard]] bool is_absent() const { return content.index() == 0; }

    /// A table's entry, or a list's item by its index in digits; else null.
    [[nodiscard]] const Value* find(std::string_view name) const;
    [[nodiscard]] const Value* find(const std::vector<std::string>& path) const;
};

struct Value::Entry {
    std::string name;
    Value value;
};

/// As inline TOML.
std::string to_toml(const Value& value);
std::string toml_string(std::string_view text);
std::string toml_key(std::string_view name);

}  // namespace orrery
