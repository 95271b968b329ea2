#pragma once

#include <array>

#include "models/settings/key.hpp"

namespace orrery {

const Key& study_key();

/// Members that take their type and unit from the key or dataset that the study names.
constexpr std::array<std::string_view, 10> keys_read_by_others{"values", "from",  "to",    "start",  "min",
                                                               "max",    "range", "scale", "offset", "resolution"};

/// "sweep", "fit" or "none". The tree need not be valid.
std::string study_kind_in(const Value& tree);

}  // namespace orrery
