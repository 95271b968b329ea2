#pragma once

#include <string>
#include <vector>

#include "models/settings/value.hpp"

/// Parsing TOML, and editing it while preserving comments, order and formatting. All functions throw InputError.
namespace orrery {

using KeyPath = std::vector<std::string>;  ///< Key names, and list indices in decimal.

inline KeyPath below(KeyPath path, const std::string& name) {
    path.push_back(name);
    return path;
}

Value parse_toml(std::string_view text, const std::string& file);

/// Returns `typed` if it is a single TOML value, and otherwise quotes it as a string.
std::string as_toml_value(std::string_view typed);

/// `value` is TOML. Missing parent tables are created.
std::string with_value(const std::string& text, const KeyPath& path, const std::string& value);

std::string without_value(const std::string& text, const KeyPath& path);

/// Appends a table to the list of tables at `path`; a single table there becomes a list. `contents` is an inline table.
std::string with_table_appended(const std::string& text, const KeyPath& path, const std::string& contents = "{}");

/// The comment that follows a value on its line. An empty one removes it.
std::string comment_on(const std::string& text, const KeyPath& path);
std::string with_comment(std::string text, const KeyPath& path, std::string_view comment);

/// `path` names an item of a list. The comments above the item go with it.
std::string with_item_duplicated(const std::string& text, const KeyPath& path);
std::string with_item_moved_down(const std::string& text, const KeyPath& path);

}  // namespace orrery
