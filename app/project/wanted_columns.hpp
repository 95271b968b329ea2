#pragma once

#include "app/project/toml_text.hpp"
#include "models/settings/key.hpp"

namespace orrery {

/// The data key at that path of a project, with the columns that it wants there. The project need not be valid: where
/// the keys that decide them are not, it wants what it was declared with.
Key with_wanted_columns(Key key, const Value& tree, const KeyPath& path);

}  // namespace orrery
