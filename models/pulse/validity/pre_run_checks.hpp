#pragma once

#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {

/// The checks of `Validity` that can be made before the run. Throws InputError for invalid input.
void check_before_run(const Setup& setup, const Input& input, Precision precision, Remarks& remarks);

}  // namespace orrery::pulse
