#pragma once

#include "models/key.hpp"

/// Values as a form shows and takes them: without quotes, and a list without its outer brackets.
namespace orrery::ui {

std::string to_typed(const Value& value);

/// TOML; empty if nothing was typed.
std::string from_typed(const Key& key, std::string_view typed);

}  // namespace orrery::ui
