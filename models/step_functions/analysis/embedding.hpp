#pragma once

#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {

/// Classical multidimensional scaling of the distances stored in `sink`. Calls `between_passes`, which may throw,
/// before each pass over the matrix.
void publish_embedding(const Setup& setup, Precision precision, Sink& sink,
                       const std::function<void()>& between_passes);

}  // namespace orrery::step_functions
