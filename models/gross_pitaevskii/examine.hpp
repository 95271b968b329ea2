#pragma once

#include "models/gross_pitaevskii/setup.hpp"
#include "models/model.hpp"

namespace orrery::gp {

/// Refuses whatever can be seen to be wrong without taking a step, and remarks on the rest.
Remarks examine(const Setup& setup, Precision precision);

}  // namespace orrery::gp
