#pragma once

#include "models/settings/key.hpp"

/// Values as they are typed in a form: without quotes, and a list without its outer brackets.
namespace orrery::ui {

std::string to_typed(const Value& value);

/// Returns TOML, or an empty string if nothing was typed.
std::string from_typed(const Key& key, std::string_view typed);

/// A `{ file = … }` table as "log.csv: time, depth".
std::string file_as_typed(const Value& source);

/// Like `from_typed`, for a key that takes a file. The other options in `before` stay as long as its file does.
std::string file_from_typed(const Key& key, std::string_view typed, const Value& before);

/// The rows of a matrix in typed form. A plain list is its diagonal.
std::vector<std::vector<std::string>> cells_of(const Value& value);

/// Returns TOML. An empty cell is 0.
std::string matrix_from(const std::vector<std::vector<std::string>>& cells);

}  // namespace orrery::ui
