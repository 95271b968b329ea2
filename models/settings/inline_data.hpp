#pragma once

#include "models/settings/setting.hpp"

namespace orrery {

/// Reads data written in the project as nested lists. A number with a unit is converted to its column's unit.
LabelledData read_inline_data(const Key& key, const Value& lists, const BindContext& context);

}  // namespace orrery
