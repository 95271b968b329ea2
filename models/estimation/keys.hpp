#pragma once

#include <string>
#include <utility>
#include "models/settings/key.hpp"

namespace orrery::estimation {

/// The tracker accepts only built-in types.
enum class Types : std::uint8_t { built_in, all };

Key motion_key(Types types);
Key sensor_key(Types types);

/// The keys of `[setup.initial]` for initialising from a measurement.
std::vector<Key> starting_keys();

/// alpha, beta and kappa.
std::vector<Key> unscented_keys();

/// For new projects from data: what is measured, with the TOML of a motion model, a sensor and a prior that suit it.
std::vector<std::pair<std::string, std::string>> starting_models();

}  // namespace orrery::estimation
