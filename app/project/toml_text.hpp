#pragma once

#include <string>
#include <vector>

#include "models/value.hpp"

/// Reading TOML, and changing it so that comments, order and spelling survive. All throw InputError.
namespace orrery {

using KeyPath = std::vector<std::string>;  ///< Names, and indices of lists in digits.

Value parse_toml(std::string_view text, const std::string& file);

/// `typed` if it is one TOML value, else the same as a TOML string.
std::string as_toml_value(std::string_view typed);

/// `value` is TOML. Tables on the way are made if they are missing.
std::string with_value(const std::string& text, const KeyPath& path, const std::string& value);

std::string without_value(const std::string& text, const KeyPath& path);

/// With one more, empty table in the list of tables at `path`.
std::string with_table_appended(const std::string& text, const KeyPath& path);

}  // namespace orrery
