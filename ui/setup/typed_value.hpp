#pragma once

#include "models/settings/key.hpp"

/// Values as a form shows and takes them: without quotes, and a list without its outer brackets.
namespace orrery::ui {

std::string to_typed(const Value& value);

/// TOML; empty if nothing was typed.
std::string from_typed(const Key& key, std::string_view typed);

/// The rows of a matrix, as they are typed. A plain list is its diagonal.
std::vector<std::vector<std::string>> cells_of(const Value& value);

/// TOML. An empty cell is 0.
std::string matrix_from(const std::vector<std::vector<std::string>>& cells);

}  // namespace orrery::ui
