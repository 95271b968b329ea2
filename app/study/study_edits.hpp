#pragma once

#include "app/project/toml_text.hpp"

/// Edits of a project's text that set up a study or apply its results. All functions throw InputError.
namespace orrery {

bool can_sweep(const Value& tree, const KeyPath& key);
bool can_fit(const Value& tree, const KeyPath& key);

/// Adds a sweep axis around the key's value or over its choices. An existing fit is replaced, and vice versa.
std::string with_key_swept(const std::string& text, const KeyPath& key);
std::string with_key_fitted(const std::string& text, const KeyPath& key);
std::string with_key_optimised(const std::string& text, const KeyPath& key);

/// Writes these SI values to their keys and to the fit's starts. Each keeps the unit in which it was written.
std::string with_fit_applied(std::string text, const Value::Table& values);

}  // namespace orrery
