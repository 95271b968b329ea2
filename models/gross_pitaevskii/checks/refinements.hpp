#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

std::vector<Refinement> refinements_of(const Setup& setup);

}  // namespace orrery::gp
