#pragma once

#include <algorithm>
#include <cmath>

/// What the host needs to compile the kernel texts that it shares with devices.
namespace orrery::pulse {

using uint = unsigned;
using wide = double;
using std::abs, std::min, std::max, std::sqrt, std::floor, std::isnan;

struct Wides {
    const wide* at;
};

#define FUNCTION inline
#define INFINITE HUGE_VAL
#include "models/pulse/physics/diffraction.kernel"
#include "models/pulse/physics/profile.kernel"
// After the profiles, which it uses.
#include "models/pulse/engine/step_control.kernel"
#undef INFINITE
#undef FUNCTION

}  // namespace orrery::pulse
