#pragma once

#include "models/pulse/materials/material.hpp"

namespace orrery::pulse {

/// A pure gas's contribution to β − ω/c at 1 bar and 273.15 K, over the range in which it is known.
Dispersion refraction_of(std::string_view gas);

}  // namespace orrery::pulse
