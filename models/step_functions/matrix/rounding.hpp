#pragma once

#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {

/// Reports whether float32 would change an entry by more than 1 %. It computes some entries both exactly and from
/// rounded times and values, pairing each function with the one nearest in norm, where rounding hurts most. In a large
/// collection it checks a sample, plus all functions that have a narrow step or nearly the norm of another.
std::optional<Violation> float32_violation(const Setup& setup);

}  // namespace orrery::step_functions
