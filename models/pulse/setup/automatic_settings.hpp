#pragma once

#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// Chooses the settings that the project omits and that depend on the input: the coupling for a tight waist, the n₂ of
/// air, and whether a gas is ionised. Each choice adds a note. Negligible terms are dropped, as they cost time.
void choose_automatic_settings(const Setting& keys, Setup& setup);

}  // namespace orrery::pulse
