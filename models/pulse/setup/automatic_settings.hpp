#pragma once

#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// Settles what the project has left open and the light decides, with notes: the coupling of a tight waist, the n₂ of
/// air, and whether a gas is ionised. Terms that are far too small to matter are taken out, as they cost steps or a
/// GPU.
void settle_physics(const Setting& keys, Setup& setup);

}  // namespace orrery::pulse
