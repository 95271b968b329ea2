#pragma once

#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {

/// What `Validity` would find that can be seen before the run. Throws InputError for plain bad input.
void examine_validity(const Setup& setup, const Input& input, Precision precision, Remarks& remarks);

}  // namespace orrery::pulse
