#pragma once

#include "models/settings/setting.hpp"

namespace orrery {

/// Data that are written in the project, as nested lists. A number with a unit is converted to that of its column.
LabelledData read_inline_data(const Key& key, const Value& lists, const BindContext& context);

}  // namespace orrery
