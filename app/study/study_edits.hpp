#pragma once

#include "app/project/toml_text.hpp"

/// Changes to a project's text that set up a study, or take over what one has found. All throw InputError.
namespace orrery {

bool can_sweep(const Value& tree, const KeyPath& key);
bool can_fit(const Value& tree, const KeyPath& key);

/// With one more axis, around the key's value or through its choices. A study of the other kind is replaced.
std::string with_key_swept(const std::string& text, const KeyPath& key);
std::string with_key_fitted(const std::string& text, const KeyPath& key);

/// With these values, in SI, at their keys and as the fit's starts. Each keeps the unit in which it was written.
std::string with_fit_applied(std::string text, const Value::Table& values);

}  // namespace orrery
