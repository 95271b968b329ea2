#pragma once

#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {

/// Classical multidimensional scaling of the distances that `sink` has stored. It calls `between_passes` before each
/// pass over them, which may throw.
void publish_embedding(const Setup& setup, Precision precision, Sink& sink,
                       const std::function<void()>& between_passes);

}  // namespace orrery::step_functions
