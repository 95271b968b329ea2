#pragma once

#include "models/settings/key.hpp"

namespace orrery::pulse {

Key element_key();

/// Keys that an element shares with `[setup]` and with a pulse.
Key stepper_key(bool overrides);
void add_spectral_phase(std::vector<Key>& keys, const Key::Condition& condition, bool advanced);

}  // namespace orrery::pulse
