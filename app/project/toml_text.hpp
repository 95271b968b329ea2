#pragma once

#include <string>
#include <vector>

#include "models/settings/value.hpp"

/// Reading TOML, and changing it so that comments, order and spelling survive. All throw InputError.
namespace orrery {

using KeyPath = std::vector<std::string>;  ///< Names, and indices of lists in digits.

inline KeyPath below(KeyPath path, const std::string& name) {
    path.push_back(name);
    return path;
}

Value parse_toml(std::string_view text, const std::string& file);

/// `typed` if it is one TOML value, else the same as a TOML string.
std::string as_toml_value(std::string_view typed);

/// `value` is TOML. Tables on the way are made if they are missing.
std::string with_value(const std::string& text, const KeyPath& path, const std::string& value);

std::string without_value(const std::string& text, const KeyPath& path);

/// With one more table in the list of tables at `path`, or after the single table there. `contents` is an inline table.
std::string with_table_appended(const std::string& text, const KeyPath& path, const std::string& contents = "{}");

/// `path` is that of an item in a list. The comments above it go with it.
std::string with_item_duplicated(const std::string& text, const KeyPath& path);
std::string with_item_moved_down(const std::string& text, const KeyPath& path);

}  // namespace orrery
