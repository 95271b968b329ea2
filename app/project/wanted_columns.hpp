#pragma once

#include "app/project/toml_text.hpp"
#include "models/settings/key.hpp"

namespace orrery {

/// The data key at this path of a project, with the columns that it expects there. The project need not be valid: if
/// the keys that determine the columns are invalid, the declared columns are kept.
Key with_wanted_columns(Key key, const Value& tree, const KeyPath& path);

}  // namespace orrery
